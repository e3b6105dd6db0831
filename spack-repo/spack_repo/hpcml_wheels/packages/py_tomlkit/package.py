from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTomlkit(WheelPackage):
    """The tomlkit wheel, as pinned by `hpcml pins`."""

    pinned("tomlkit")
