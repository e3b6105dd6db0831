from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyScipy(WheelPackage):
    """The scipy wheel, as pinned by `hpcml pins`."""

    pinned("scipy")
