from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPyyaml(WheelPackage):
    """The pyyaml wheel, as pinned by `hpcml pins`."""

    pinned("pyyaml")
