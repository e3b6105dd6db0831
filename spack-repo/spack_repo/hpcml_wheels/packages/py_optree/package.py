from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyOptree(WheelPackage):
    """The optree wheel, as pinned by `hpcml pins`."""

    pinned("optree")
