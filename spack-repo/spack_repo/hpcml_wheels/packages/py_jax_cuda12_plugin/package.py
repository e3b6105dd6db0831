from spack_repo.hpcml_wheels.build_systems.gpu_wheel import cuda_archs
from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyJaxCuda12Plugin(WheelPackage):
    """JAX's kernels for NVIDIA GPUs on CUDA 12."""

    pinned("jax-cuda12-plugin")

    requires("@0.10.2,0.11.2")
    cuda_archs(oldest=52)

    # The wheel does not say so, but it works only with the JAX of its own version.
    depends_on("py-jax@0.10.2", type="run", when="@0.10.2")
    depends_on("py-jax@0.11.2", type="run", when="@0.11.2")
