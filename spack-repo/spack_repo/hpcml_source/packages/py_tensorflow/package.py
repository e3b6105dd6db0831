from spack_repo.builtin.packages.py_tensorflow.package import PyTensorflow as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.old_gpus import cudnn_for_old_gpus

from spack.package import *


class PyTensorflow(HostGuard, Upstream):
    """TensorFlow built from source, for GPUs and CPUs that have no wheel with a known checksum."""

    cudnn_for_old_gpus()
    conflicts("amdgpu_target=none", when="+rocm", msg="set amdgpu_target to the site's GPUs")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        super().setup_build_environment(env)
        if self.spec.satisfies("+rocm"):
            # With the system's ROCm, upstream leaves the targets to the GPUs of the building node.
            targets = self.spec.variants["amdgpu_target"].value
            env.set("TF_ROCM_AMDGPU_TARGETS", ",".join(targets))
