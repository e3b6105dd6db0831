from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyGooglePasta(WheelPackage):
    """The google-pasta wheel, as pinned by `hpcml pins`."""

    pinned("google-pasta")
