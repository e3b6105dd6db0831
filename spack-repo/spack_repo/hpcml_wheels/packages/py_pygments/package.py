from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPygments(WheelPackage):
    """The pygments wheel, as pinned by `hpcml pins`."""

    pinned("pygments")
