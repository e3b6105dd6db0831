from spack_repo.hpcml_wheels.build_systems.gpu_wheel import cuda_archs
from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTensorflow(WheelPackage):
    """TensorFlow as its makers build it. With +cuda it runs on NVIDIA's library wheels."""

    pinned("tensorflow")

    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    variant("rocm", default=False, description="Run on AMD GPUs")
    conflicts("+rocm", msg="the package index has no ROCm wheel; build TensorFlow from source")

    # The GPUs were read from the wheel with cuobjdump; read them again for any other release.
    requires("@2.22.0", when="+cuda")
    cuda_archs(oldest=60, when="+cuda")

    # The stack asks for the whole and-cuda extra. These two are used by name.
    depends_on("py-nvidia-nccl-cu12@2.30.7:", type=("build", "run"), when="+cuda")
    depends_on("py-nvidia-cuda-nvcc-cu12", type="run", when="+cuda")

    @property
    def bundled_prefix(self) -> Prefix:
        """The NCCL that it opens, laid out for a compiler."""
        return self["py-nvidia-nccl-cu12"].bundled_prefix

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+cuda"):
            # XLA looks for ptxas and libdevice beside itself, and then in /usr/local/cuda.
            compiler = self["py-nvidia-cuda-nvcc-cu12"].site_packages.nvidia.cuda_nvcc
            env.append_flags("XLA_FLAGS", f"--xla_gpu_cuda_data_dir={compiler}")
