from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PySetuptools(WheelPackage):
    """The setuptools wheel, as pinned by `hpcml pins`."""

    pinned("setuptools")
