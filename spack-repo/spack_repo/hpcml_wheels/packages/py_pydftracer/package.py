from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPydftracer(WheelPackage):
    """The pydftracer wheel, as pinned by `hpcml pins`."""

    pinned("pydftracer")
