from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyHttpcore2(WheelPackage):
    """The httpcore2 wheel, as pinned by `hpcml pins`."""

    pinned("httpcore2")
