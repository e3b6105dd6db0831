from spack_repo.hpcml_wheels.build_systems.exposed import expose
from spack_repo.hpcml_wheels.build_systems.nvidia_wheel import NvidiaWheel
from spack_repo.hpcml_wheels.build_systems.wheel import pinned

from spack.package import *


class PyNvidiaNcclCu12(NvidiaWheel):
    """NVIDIA's build of NCCL for CUDA 12, laid out so that Horovod can link with it."""

    pinned("nvidia-nccl-cu12")

    @property
    def bundled_prefix(self) -> Prefix:
        return self.prefix.bundled

    @run_after("install")
    def expose_library(self) -> None:
        expose(self.site_packages.nvidia.nccl.lib, self.bundled_prefix.lib)
        symlink(self.site_packages.nvidia.nccl.include, self.bundled_prefix.include)
