from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyH5py(WheelPackage):
    """The h5py wheel, as pinned by `hpcml pins`."""

    pinned("h5py")
