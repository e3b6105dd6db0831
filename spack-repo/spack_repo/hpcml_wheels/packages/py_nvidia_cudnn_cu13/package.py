from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaCudnnCu13(NvidiaWheel):
    """The nvidia-cudnn-cu13 wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-cudnn-cu13")
