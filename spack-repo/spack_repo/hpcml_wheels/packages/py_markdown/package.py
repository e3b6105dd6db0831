from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMarkdown(WheelPackage):
    """The markdown wheel, as pinned by `hpcml pins`."""

    pinned("markdown")
