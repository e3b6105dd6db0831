from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCloudpickle(WheelPackage):
    """The cloudpickle wheel, as pinned by `hpcml pins`."""

    pinned("cloudpickle")
