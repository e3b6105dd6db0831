import hashlib
from pathlib import Path

from spack_repo.builtin.packages.compiler_wrapper.package import CompilerWrapper as Upstream

from spack.package import *

SCRIPT = Path(__file__).resolve().parent / "cc.sh"


class CompilerWrapper(Upstream):
    """A small stand-in for Spack's compiler wrapper, whose source is a download from GitHub.

    Only the `local` site uses it, and only in offline mode.
    """

    version(
        "0-offline",
        url=SCRIPT.as_uri(),
        sha256=hashlib.sha256(SCRIPT.read_bytes()).hexdigest(),
        expand=False,
    )
    requires("@=0-offline")
