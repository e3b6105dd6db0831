"""Lays out the libraries inside a wheel so that a compiler can link with them."""

import glob
import os

from spack.package import InstallError, mkdirp, parse_elf, symlink

GPU_LIBRARIES = ("libamdhip64.", "libhsa-runtime64.", "libnccl.", "librccl.")


def expose(folder: str, target: str) -> None:
    """Link each library under its own name, and the GPU's also as loaders and linkers ask for them.

    Only those, so that the folder hides no other library of the system.
    """
    libraries = sorted(glob.glob(f"{glob.escape(folder)}/*.so*"))
    if not any(os.path.basename(one).startswith(("libnccl.", "librccl.")) for one in libraries):
        raise InstallError(f"{folder} holds neither NCCL nor RCCL")
    mkdirp(target)
    for library in libraries:
        name = os.path.basename(library)
        aliases = {name}
        if name.startswith(GPU_LIBRARIES):
            with open(library, "rb") as stream:
                soname = parse_elf(stream, dynamic_section=True).dt_soname_str.decode()
            aliases |= {soname or name, name.split(".so")[0] + ".so"}
        for alias in aliases:
            if not os.path.lexists(os.path.join(target, alias)):
                symlink(library, os.path.join(target, alias))
