from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCudaBindings(WheelPackage):
    """The cuda-bindings wheel, as pinned by `hpcml pins`."""

    pinned("cuda-bindings")
