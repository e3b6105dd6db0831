from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyWerkzeug(WheelPackage):
    """The werkzeug wheel, as pinned by `hpcml pins`."""

    pinned("werkzeug")
