from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTermcolor(WheelPackage):
    """The termcolor wheel, as pinned by `hpcml pins`."""

    pinned("termcolor")
