from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PySympy(WheelPackage):
    """The sympy wheel, as pinned by `hpcml pins`."""

    pinned("sympy")
