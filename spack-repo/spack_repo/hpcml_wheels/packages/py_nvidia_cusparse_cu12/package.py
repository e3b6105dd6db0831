from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaCusparseCu12(NvidiaWheel):
    """The nvidia-cusparse-cu12 wheel, as pinned by `hpcml pins`."""

    pinned("nvidia-cusparse-cu12")
