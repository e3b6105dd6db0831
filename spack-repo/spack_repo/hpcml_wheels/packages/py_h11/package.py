from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyH11(WheelPackage):
    """The h11 wheel, as pinned by `hpcml pins`."""

    pinned("h11")
