from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTomli(WheelPackage):
    """The tomli wheel, as pinned by `hpcml pins`."""

    pinned("tomli")
