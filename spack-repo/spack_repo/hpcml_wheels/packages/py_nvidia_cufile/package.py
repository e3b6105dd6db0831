from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaCufile(NvidiaWheel):
    """The nvidia-cufile wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-cufile")
