from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTransformers(WheelPackage):
    """The transformers wheel, as pinned by `hpcml pins`."""

    pinned("transformers")
