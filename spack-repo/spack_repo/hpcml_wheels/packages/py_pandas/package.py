from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPandas(WheelPackage):
    """The pandas wheel, as pinned by `hpcml pins`."""

    pinned("pandas")
