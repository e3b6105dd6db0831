from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaNcclCu13(NvidiaWheel):
    """The nvidia-nccl-cu13 wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-nccl-cu13")
