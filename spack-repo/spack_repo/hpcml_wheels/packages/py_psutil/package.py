from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPsutil(WheelPackage):
    """The psutil wheel, as pinned by `hpcml pins`."""

    pinned("psutil")
