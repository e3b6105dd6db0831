from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTruststore(WheelPackage):
    """The truststore wheel, as pinned by `hpcml pins`."""

    pinned("truststore")
