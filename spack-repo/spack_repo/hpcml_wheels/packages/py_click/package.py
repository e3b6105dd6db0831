from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyClick(WheelPackage):
    """The click wheel, as pinned by `hpcml pins`."""

    pinned("click")
