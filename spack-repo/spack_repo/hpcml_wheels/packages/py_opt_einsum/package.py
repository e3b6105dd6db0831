from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyOptEinsum(WheelPackage):
    """The opt-einsum wheel, as pinned by `hpcml pins`."""

    pinned("opt-einsum")
