"""Lays out the libraries inside a wheel so that a compiler can link with them."""

import glob
import os

from spack.package import InstallError, mkdirp, parse_elf, symlink


def expose(folder: str, target: str) -> None:
    """Link each library under its own name, its soname and the name that -l looks for."""
    libraries = sorted(glob.glob(f"{glob.escape(folder)}/*.so*"))
    if not any(os.path.basename(one).startswith(("libnccl.", "librccl.")) for one in libraries):
        raise InstallError(f"{folder} holds neither NCCL nor RCCL")
    mkdirp(target)
    for library in libraries:
        name = os.path.basename(library)
        with open(library, "rb") as stream:
            soname = parse_elf(stream, dynamic_section=True).dt_soname_str.decode()
        for alias in {name, soname or name, name.split(".so")[0] + ".so"}:
            if not os.path.lexists(os.path.join(target, alias)):
                symlink(library, os.path.join(target, alias))
