from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCython(WheelPackage):
    """The cython wheel, as pinned by `hpcml pins`."""

    pinned("cython")

    # py-mpi4py inherits a need for Cython 0.x from releases before 4.0, which no stack uses.
    skip_version_audit = ["platform=linux"]
