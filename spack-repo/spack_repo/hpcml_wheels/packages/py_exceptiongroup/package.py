from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyExceptiongroup(WheelPackage):
    """The exceptiongroup wheel, as pinned by `hpcml pins`."""

    pinned("exceptiongroup")
