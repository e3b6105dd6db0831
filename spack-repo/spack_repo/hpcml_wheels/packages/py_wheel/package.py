from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyWheel(WheelPackage):
    """The wheel wheel, as pinned by `hpcml pins`."""

    pinned("wheel")
