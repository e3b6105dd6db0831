from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMarkdownItPy(WheelPackage):
    """The markdown-it-py wheel, as pinned by `hpcml pins`."""

    pinned("markdown-it-py")
