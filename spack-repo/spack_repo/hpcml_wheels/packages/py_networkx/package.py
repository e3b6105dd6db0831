from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyNetworkx(WheelPackage):
    """The networkx wheel, as pinned by `hpcml pins`."""

    pinned("networkx")
