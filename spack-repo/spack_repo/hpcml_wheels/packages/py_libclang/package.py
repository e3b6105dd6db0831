from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyLibclang(WheelPackage):
    """The libclang wheel, as pinned by `hpcml pins`."""

    pinned("libclang")
