from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyOmegaconf(WheelPackage):
    """The omegaconf wheel, as pinned by `hpcml pins`."""

    pinned("omegaconf")
