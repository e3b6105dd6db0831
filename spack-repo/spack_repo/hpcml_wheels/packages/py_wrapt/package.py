from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyWrapt(WheelPackage):
    """The wrapt wheel, as pinned by `hpcml pins`."""

    pinned("wrapt")
