from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyGast(WheelPackage):
    """The gast wheel, as pinned by `hpcml pins`."""

    pinned("gast")
