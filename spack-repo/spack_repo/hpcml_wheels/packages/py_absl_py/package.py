from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAbslPy(WheelPackage):
    """The absl-py wheel, as pinned by `hpcml pins`."""

    pinned("absl-py")
