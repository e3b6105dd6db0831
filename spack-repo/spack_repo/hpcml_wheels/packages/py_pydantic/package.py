from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPydantic(WheelPackage):
    """The pydantic wheel, as pinned by `hpcml pins`."""

    pinned("pydantic")
