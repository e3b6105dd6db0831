from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPytz(WheelPackage):
    """The pytz wheel, as pinned by `hpcml pins`."""

    pinned("pytz")
