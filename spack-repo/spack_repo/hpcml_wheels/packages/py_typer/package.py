from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTyper(WheelPackage):
    """The typer wheel, as pinned by `hpcml pins`."""

    pinned("typer")
