from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyJax(WheelPackage):
    """JAX: composable transformations of NumPy programs. A plugin package adds GPU support."""

    pinned("jax")
