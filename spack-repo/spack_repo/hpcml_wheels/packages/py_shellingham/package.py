from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyShellingham(WheelPackage):
    """The shellingham wheel, as pinned by `hpcml pins`."""

    pinned("shellingham")
