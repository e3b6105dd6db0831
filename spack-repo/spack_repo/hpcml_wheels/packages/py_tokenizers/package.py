from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTokenizers(WheelPackage):
    """The tokenizers wheel, as pinned by `hpcml pins`."""

    pinned("tokenizers")
