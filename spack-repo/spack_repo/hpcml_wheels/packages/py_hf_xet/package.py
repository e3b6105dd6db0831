from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyHfXet(WheelPackage):
    """The hf-xet wheel, as pinned by `hpcml pins`."""

    pinned("hf-xet")
