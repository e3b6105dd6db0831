from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCudaToolkit(WheelPackage):
    """The cuda-toolkit wheel, as pinned by `hpcml pins`."""

    pinned("cuda-toolkit")
