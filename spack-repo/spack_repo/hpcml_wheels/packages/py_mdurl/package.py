from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyMdurl(WheelPackage):
    """The mdurl wheel, as pinned by `hpcml pins`."""

    pinned("mdurl")
