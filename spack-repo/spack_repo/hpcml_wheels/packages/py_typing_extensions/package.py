from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTypingExtensions(WheelPackage):
    """The typing-extensions wheel, as pinned by `hpcml pins`."""

    pinned("typing-extensions")
