from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTypingInspection(WheelPackage):
    """The typing-inspection wheel, as pinned by `hpcml pins`."""

    pinned("typing-inspection")
