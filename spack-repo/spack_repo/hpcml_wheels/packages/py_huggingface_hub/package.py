from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyHuggingfaceHub(WheelPackage):
    """The huggingface-hub wheel, as pinned by `hpcml pins`."""

    pinned("huggingface-hub")
