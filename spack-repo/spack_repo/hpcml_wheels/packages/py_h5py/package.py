from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyH5py(WheelPackage):
    """The h5py wheel, with a serial HDF5 inside it."""

    pinned("h5py")

    # TensorFlow's source recipe asks for ~mpi.
    variant("mpi", default=False, description="Parallel HDF5")
    conflicts("+mpi", msg="the wheel's HDF5 is serial")
