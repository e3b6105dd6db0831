from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTzdata(WheelPackage):
    """The tzdata wheel, as pinned by `hpcml pins`."""

    pinned("tzdata")
