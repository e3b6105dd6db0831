from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAccelerate(WheelPackage):
    """The accelerate wheel, as pinned by `hpcml pins`."""

    pinned("accelerate")
