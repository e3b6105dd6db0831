from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCudaPathfinder(WheelPackage):
    """The cuda-pathfinder wheel, as pinned by `hpcml pins`."""

    pinned("cuda-pathfinder")
