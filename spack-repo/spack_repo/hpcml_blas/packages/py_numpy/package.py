from typing import Any

from spack_repo.builtin.packages.py_numpy.package import PyNumpy as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.package_index import FromIndex

from spack.package import *


class PyNumpy(HostGuard, FromIndex, Upstream):
    """NumPy on the environment's BLAS, in place of the wheel and the OpenBLAS inside it."""

    conflicts("@:1.26.3", msg="it needs an older setuptools than the pinned wheel")

    def config_settings(self, spec: Spec, prefix: Prefix) -> Dict[str, Any]:
        settings: Dict[str, Any] = super().config_settings(spec, prefix)
        # Otherwise a BLAS that is not found gives NumPy's own slow routines, with no error.
        settings["setup-args"]["-Dallow-noblas"] = "false"
        return settings


# Only those releases need setuptools, and Spack's audit would miss the versions that they ask for.
for _needs in PyNumpy.dependencies.values():
    _needs.pop("py-setuptools", None)
