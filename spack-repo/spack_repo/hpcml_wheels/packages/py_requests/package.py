from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyRequests(WheelPackage):
    """The requests wheel, as pinned by `hpcml pins`."""

    pinned("requests")
