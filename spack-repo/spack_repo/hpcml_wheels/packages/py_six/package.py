from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PySix(WheelPackage):
    """The six wheel, as pinned by `hpcml pins`."""

    pinned("six")
