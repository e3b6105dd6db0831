from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAstunparse(WheelPackage):
    """The astunparse wheel, as pinned by `hpcml pins`."""

    pinned("astunparse")
