from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyFilelock(WheelPackage):
    """The filelock wheel, as pinned by `hpcml pins`."""

    pinned("filelock")
