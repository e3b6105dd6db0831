from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaCusparseltCu12(NvidiaWheel):
    """The nvidia-cusparselt-cu12 wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-cusparselt-cu12")
