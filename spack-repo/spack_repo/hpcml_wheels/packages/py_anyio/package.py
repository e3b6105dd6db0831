from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAnyio(WheelPackage):
    """The anyio wheel, as pinned by `hpcml pins`."""

    pinned("anyio")
