from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyGrpcio(WheelPackage):
    """The grpcio wheel, as pinned by `hpcml pins`."""

    pinned("grpcio")
