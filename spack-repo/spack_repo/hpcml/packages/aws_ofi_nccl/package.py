import os

from spack_repo.builtin.packages.aws_ofi_nccl.package import AwsOfiNccl as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard

from spack.package import *

#: RCCL up to ROCm 7.1 opens the first; NCCL, and RCCL in ROCm 7.2, open the second.
PLUGIN_NAMES = ("librccl-net.so", "libnccl-net.so")


class AwsOfiNccl(HostGuard, Upstream):
    """The plugin through which RCCL and NCCL reach libfabric, and so Slingshot."""

    conflicts("@master", msg="a branch has no checksum; choose a release")

    depends_on("rccl", type="run", when="+rocm")

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        # Upstream also sets NCCL_NET, which breaks one-node jobs, where the plugin cannot start.
        env.prepend_path("LD_LIBRARY_PATH", self.prefix.lib)

    def configure_args(self) -> List[str]:
        # The run environment and the links below expect lib, never lib64.
        return [*super().configure_args(), f"--libdir={self.prefix.lib}"]

    @run_after("install")
    def link_plugin_names(self) -> None:
        """A plugin under the wrong name is a silent fall-back to TCP."""
        with working_dir(self.prefix.lib):
            built = [name for name in PLUGIN_NAMES if os.path.exists(name)]
            if not built:
                raise InstallError(f"the build installed none of {', '.join(PLUGIN_NAMES)}")
            for name in PLUGIN_NAMES:
                if name not in built:
                    symlink(built[0], name)
