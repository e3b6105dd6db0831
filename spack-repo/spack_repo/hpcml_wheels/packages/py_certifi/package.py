from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCertifi(WheelPackage):
    """The certifi wheel, as pinned by `hpcml pins`."""

    pinned("certifi")
