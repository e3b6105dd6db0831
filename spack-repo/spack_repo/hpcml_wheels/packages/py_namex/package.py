from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyNamex(WheelPackage):
    """The namex wheel, as pinned by `hpcml pins`."""

    pinned("namex")
