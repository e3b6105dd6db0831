from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyJaxlib(WheelPackage):
    """The XLA runtime of JAX, for the CPU. A plugin package adds GPU support."""

    pinned("jaxlib")
