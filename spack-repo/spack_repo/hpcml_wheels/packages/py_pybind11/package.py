from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPybind11(WheelPackage):
    """The pybind11 wheel, as pinned by `hpcml pins`."""

    pinned("pybind11")
