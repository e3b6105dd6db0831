from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyFsspec(WheelPackage):
    """The fsspec wheel, as pinned by `hpcml pins`."""

    pinned("fsspec")
