from spack_repo.builtin.packages.py_torch.package import PyTorch as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.old_gpus import cudnn_for_old_gpus

from spack.package import *


class PyTorch(HostGuard, Upstream):
    """PyTorch built from source, with a cuDNN that has code for its GPUs."""

    cudnn_for_old_gpus(when="+cudnn")

    # Left free, the solver drops NCCL sooner than pass the GPU target down to it.
    conflicts("~nccl", when="+cuda+distributed", msg="training on several GPUs needs NCCL")
    conflicts("~nccl", when="+rocm+distributed", msg="training on several GPUs needs RCCL")
