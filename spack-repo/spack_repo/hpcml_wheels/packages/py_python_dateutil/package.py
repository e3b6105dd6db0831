from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPythonDateutil(WheelPackage):
    """The python-dateutil wheel, as pinned by `hpcml pins`."""

    pinned("python-dateutil")
