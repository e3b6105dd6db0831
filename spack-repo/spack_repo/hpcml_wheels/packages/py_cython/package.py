from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCython(WheelPackage):
    """The cython wheel, as pinned by `hpcml pins`."""

    pinned("cython")
