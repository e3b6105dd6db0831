from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyRich(WheelPackage):
    """The rich wheel, as pinned by `hpcml pins`."""

    pinned("rich")
