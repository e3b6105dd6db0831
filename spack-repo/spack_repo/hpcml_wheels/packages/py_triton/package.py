from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTriton(WheelPackage):
    """The triton wheel, as pinned by `hpcml pins`."""

    pinned("triton")
