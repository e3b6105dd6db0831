from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyAnnotatedDoc(WheelPackage):
    """The annotated-doc wheel, as pinned by `hpcml pins`."""

    pinned("annotated-doc")
