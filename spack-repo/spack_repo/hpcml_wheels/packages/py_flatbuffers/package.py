from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyFlatbuffers(WheelPackage):
    """The flatbuffers wheel, as pinned by `hpcml pins`."""

    pinned("flatbuffers")
