from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyProtobuf(WheelPackage):
    """The protobuf wheel, as pinned by `hpcml pins`."""

    pinned("protobuf")
