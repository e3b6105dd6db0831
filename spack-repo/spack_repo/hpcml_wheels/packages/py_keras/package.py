from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyKeras(WheelPackage):
    """The keras wheel, as pinned by `hpcml pins`."""

    pinned("keras")
