"""The base class of NVIDIA's library wheels, on which PyTorch and TensorFlow run."""

import glob

from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage

from spack.package import EnvironmentModifications, Spec


class NvidiaWheel(WheelPackage):
    """Puts its libraries first on the search path.

    A framework looks for them beside itself, and in Spack each has its own prefix. Without this a
    CUDA module of the site would supply some of them, in other versions.
    """

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        for folder in sorted(glob.glob(f"{glob.escape(self.site_packages)}/nvidia/*/lib")):
            env.prepend_path("LD_LIBRARY_PATH", folder)

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        self.setup_run_environment(env)
