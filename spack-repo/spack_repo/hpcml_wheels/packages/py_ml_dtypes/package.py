from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMlDtypes(WheelPackage):
    """The ml-dtypes wheel, as pinned by `hpcml pins`."""

    pinned("ml-dtypes")
