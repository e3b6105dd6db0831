from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMpmath(WheelPackage):
    """The mpmath wheel, as pinned by `hpcml pins`."""

    pinned("mpmath")
