from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPillow(WheelPackage):
    """The pillow wheel, as pinned by `hpcml pins`."""

    pinned("pillow")
