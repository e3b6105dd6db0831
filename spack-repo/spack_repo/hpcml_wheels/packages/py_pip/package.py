import os
from typing import Any

from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *

LOCKED = "(This stack is locked. Add your packages with `hpcml extend`.)"


class PyPip(WheelPackage):
    """The package installer for Python. It installs itself from its own wheel."""

    tags = ["build-tools"]

    pinned("pip")

    def pip_program(self, wheel: str) -> List[str]:
        return [os.path.join(wheel, "pip")]

    def install(self, spec: Spec, prefix: Prefix) -> None:
        """In a view, pip would replace the locked packages. It ignores EXTERNALLY-MANAGED there, as
        in any virtual environment, so it is given a requirement that it must refuse, and quotes."""
        super().install(spec, prefix)
        mkdirp(prefix.share.pip)
        with open(refusal := prefix.share.pip.join("locked.txt"), "w", encoding="utf-8") as stream:
            print(LOCKED, file=stream)
        with open(prefix.join("pip.conf"), "w", encoding="utf-8") as stream:
            for command in ("install", "uninstall"):
                print(f"[{command}]\nrequirement = {refusal}", file=stream)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        module.pip = self.spec["python"].command.with_default_args("-m", "pip")
