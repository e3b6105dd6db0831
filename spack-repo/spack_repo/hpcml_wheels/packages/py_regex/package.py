from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyRegex(WheelPackage):
    """The regex wheel, as pinned by `hpcml pins`."""

    pinned("regex")
