from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAnnotatedTypes(WheelPackage):
    """The annotated-types wheel, as pinned by `hpcml pins`."""

    pinned("annotated-types")
