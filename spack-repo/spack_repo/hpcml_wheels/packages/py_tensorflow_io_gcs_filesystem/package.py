from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTensorflowIoGcsFilesystem(WheelPackage):
    """The tensorflow-io-gcs-filesystem wheel, as pinned by `hpcml pins`."""

    pinned("tensorflow-io-gcs-filesystem")
