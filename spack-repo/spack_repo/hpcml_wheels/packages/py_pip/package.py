import os
from typing import Any

from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyPip(WheelPackage):
    """The package installer for Python. It installs itself from its own wheel."""

    tags = ["build-tools"]

    pinned("pip")

    def pip_program(self, wheel: str) -> List[str]:
        return [os.path.join(wheel, "pip")]

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        module.pip = self.spec["python"].command.with_default_args("-m", "pip")
