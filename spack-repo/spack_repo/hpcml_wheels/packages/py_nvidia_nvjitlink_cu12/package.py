from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaNvjitlinkCu12(NvidiaWheel):
    """The nvidia-nvjitlink-cu12 wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-nvjitlink-cu12")
