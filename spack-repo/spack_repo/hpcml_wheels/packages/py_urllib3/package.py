from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyUrllib3(WheelPackage):
    """The urllib3 wheel, as pinned by `hpcml pins`."""

    pinned("urllib3")
