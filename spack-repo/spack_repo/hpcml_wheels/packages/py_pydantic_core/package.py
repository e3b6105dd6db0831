from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPydanticCore(WheelPackage):
    """The pydantic-core wheel, as pinned by `hpcml pins`."""

    pinned("pydantic-core")
