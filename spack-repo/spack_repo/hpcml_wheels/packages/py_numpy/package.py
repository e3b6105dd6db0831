from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyNumpy(WheelPackage):
    """The numpy wheel, as pinned by `hpcml pins`."""

    pinned("numpy")
