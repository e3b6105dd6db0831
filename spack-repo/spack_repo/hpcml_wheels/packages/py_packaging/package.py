from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPackaging(WheelPackage):
    """The packaging wheel, as pinned by `hpcml pins`."""

    pinned("packaging")
