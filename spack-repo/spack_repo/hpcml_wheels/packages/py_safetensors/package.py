from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PySafetensors(WheelPackage):
    """The safetensors wheel, as pinned by `hpcml pins`."""

    pinned("safetensors")
