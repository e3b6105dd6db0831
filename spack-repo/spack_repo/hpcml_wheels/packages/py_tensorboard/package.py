from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTensorboard(WheelPackage):
    """The tensorboard wheel, as pinned by `hpcml pins`."""

    pinned("tensorboard")
