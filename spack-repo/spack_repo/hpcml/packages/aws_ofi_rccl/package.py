from spack_repo.builtin.packages.aws_ofi_rccl.package import AwsOfiRccl as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.ofi_plugin import OfiPlugin

from spack.package import *


class AwsOfiRccl(HostGuard, OfiPlugin, Upstream):
    """AMD's older fork of the OFI plugin. It has no releases, and RCCL in ROCm 7.2 ignores it."""

    # The commit of the cxi branch that LUMI builds (Lumi-supercomputer/LUMI-EasyBuild-contrib).
    version("1-17d41cb", commit="17d41cbf5618536c4b1076d29748416ab307040f")
    conflicts("@cxi,master", msg="a branch moves; choose the pinned commit")

    depends_on("hip@:7.1")
    depends_on("rccl", type="run", when="~bundled")

    def configure_args(self) -> List[str]:
        # --with-rccl is left out: configure ignores its value, and adds /opt/rocm to the paths.
        # ROCm 6 no longer knows the name of the platform that configure defines.
        return [
            *self.shared_args(),
            f"--with-hip={self.hip_prefix()}",
            "CPPFLAGS=-D__HIP_PLATFORM_AMD__",
        ]


# Upstream's would be a second RCCL beside a wheel's, and Spack has no directive that takes it back.
del AwsOfiRccl.dependencies[Spec()]["rccl"]
