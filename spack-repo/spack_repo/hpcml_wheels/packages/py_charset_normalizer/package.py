from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyCharsetNormalizer(WheelPackage):
    """The charset-normalizer wheel, as pinned by `hpcml pins`."""

    pinned("charset-normalizer")
