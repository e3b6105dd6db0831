from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMarkupsafe(WheelPackage):
    """The markupsafe wheel, as pinned by `hpcml pins`."""

    pinned("markupsafe")
