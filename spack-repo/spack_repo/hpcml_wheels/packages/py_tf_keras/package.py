from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTfKeras(WheelPackage):
    """The tf-keras wheel, as pinned by `hpcml pins`."""

    pinned("tf-keras")
