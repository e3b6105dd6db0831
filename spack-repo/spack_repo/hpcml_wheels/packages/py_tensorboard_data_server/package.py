from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTensorboardDataServer(WheelPackage):
    """The tensorboard-data-server wheel, as pinned by `hpcml pins`."""

    pinned("tensorboard-data-server")
