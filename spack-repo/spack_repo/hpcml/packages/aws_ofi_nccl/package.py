from spack_repo.builtin.packages.aws_ofi_nccl.package import AwsOfiNccl as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.ofi_plugin import OfiPlugin

from spack.package import *


class AwsOfiNccl(HostGuard, OfiPlugin, Upstream):
    """The plugin through which RCCL and NCCL reach libfabric, and so Slingshot."""

    conflicts("@master", msg="a branch has no checksum; choose a release")
    conflicts("@:1.14", msg="these arguments are for the releases that carry NCCL's headers")

    depends_on("rccl", type="run", when="+rocm~bundled")
    depends_on("nccl", type="run", when="+cuda~bundled")

    def configure_args(self) -> List[str]:
        # configure takes CUDA only if --with-rocm is absent, so --without-rocm must not be given.
        if self.spec.satisfies("+rocm"):
            gpu = [f"--with-rocm={self.hip_prefix()}", "--without-cuda"]
        else:
            gpu = [f"--with-cuda={self.spec['cuda'].prefix}"]
        return [*self.shared_args(), *gpu, f"--with-hwloc={self.spec['hwloc'].prefix}"]


# Upstream's would be a second NCCL beside a wheel's, and Spack has no directive that takes it back.
del AwsOfiNccl.dependencies[Spec("+cuda")]["nccl"]
