from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTorchvision(WheelPackage):
    """The torchvision wheel, as pinned by `hpcml pins`."""

    pinned("torchvision")
