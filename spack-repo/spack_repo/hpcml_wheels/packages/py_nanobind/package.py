from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyNanobind(WheelPackage):
    """The nanobind wheel, as pinned by `hpcml pins`."""

    pinned("nanobind")
