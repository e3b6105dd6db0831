from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyIdna(WheelPackage):
    """The idna wheel, as pinned by `hpcml pins`."""

    pinned("idna")
