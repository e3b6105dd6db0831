from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyHttpx2(WheelPackage):
    """The httpx2 wheel, as pinned by `hpcml pins`."""

    pinned("httpx2")
