from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyHydraCore(WheelPackage):
    """The hydra-core wheel, as pinned by `hpcml pins`."""

    pinned("hydra-core")
