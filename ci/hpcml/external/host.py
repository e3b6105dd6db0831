"""Detects the machine that hpcml runs on: the facts of the `local` site."""

import os
import platform
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import archspec.cpu
import distro

from hpcml.external import process
from hpcml.model.errors import Problem, UserError
from hpcml.model.host import Host, Need
from hpcml.model.site import Compiler, External, System

#: Spack's name for each MPI, and its version as mpi.h gives it. The first that is defined wins,
#: since the derivatives of MPICH define MPICH_VERSION too.
_MPI_VERSIONS = {
    "openmpi": "OMPI_MAJOR_VERSION.OMPI_MINOR_VERSION.OMPI_RELEASE_VERSION",
    "cray-mpich": "CRAY_MPICH_VERSION",
    "mpich": "MPICH_VERSION",
}
#: Spack's name of a build tool, its program, and its Debian package.
TOOLS = {"cmake": ("cmake", "cmake"), "gmake": ("make", "make")}
_ANSWER_SECONDS = 60


def _ask(*command: str | Path, given: str = "") -> str:
    result = process.run(command, given=given, timeout=_ANSWER_SECONDS)
    return result.output.strip() if result.ok else ""


def _mpi() -> tuple[str, External] | None:
    """The MPI of the mpicc on PATH, if it can compile and has a launcher beside it."""
    if not (mpicc := shutil.which("mpicc")) or not Path(mpicc).with_name("mpiexec").exists():
        return None
    macros = dict(
        re.findall(
            r'^#define (\w+) "?([\w.]+)"?\s*$',
            _ask(mpicc, "-E", "-dM", "-x", "c", "-", given="#include <mpi.h>\n"),
            re.MULTILINE,
        )
    )
    for name, parts in _MPI_VERSIONS.items():
        if all(part in macros for part in parts.split(".")):
            version = ".".join(macros[part] for part in parts.split("."))
            prefix = Path(mpicc).parent.resolve().parent
            return name, External(version=version, prefix=str(prefix))
    return None


def needs() -> list[Need]:
    """What must be installed before `detect` can succeed."""
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        raise UserError(Problem("a local install needs Linux with glibc", "use a container"))
    lacking = []
    compilers = shutil.which("gcc") and shutil.which("g++")
    if not compilers:
        lacking.append(Need("gcc and g++", ("gcc", "g++")))
    # Without a compiler, mpicc cannot say which MPI it is.
    if not (_mpi() if compilers else shutil.which("mpicc")):
        what = "an MPI on PATH (Open MPI or MPICH)"
        lacking.append(Need(what, ("libopenmpi-dev", "openmpi-bin")))
    if not (Path(sysconfig.get_config_var("INCLUDEPY")) / "Python.h").exists():
        release = sysconfig.get_python_version()
        lacking.append(Need(f"the headers of Python {release}", (f"python{release}-dev",)))
    return lacking


def detect() -> Host:
    gcc, gxx, mpi = shutil.which("gcc"), shutil.which("g++"), _mpi()
    version = _ask(gcc, "-dumpfullversion") if gcc else ""
    if not (gcc and gxx and version and mpi):
        cause = "found no working gcc, g++ and mpicc (Open MPI or MPICH)"
        raise UserError(Problem(cause, "put them on PATH, for instance with `module load`"))
    prefix = str(Path(gcc).parent.resolve().parent)
    return Host(
        system=System(name=_os_name(), glibc=platform.libc_ver()[1]),
        cpu=_cpu(version),
        compiler=Compiler(name="gcc", version=version, prefix=prefix, c=gcc, cxx=gxx),
        mpi_name=mpi[0],
        mpi=mpi[1],
        python=External(version=platform.python_version(), prefix=sys.base_prefix),
        tools=_tools(),
        root=os.geteuid() == 0,
    )


def _tools() -> dict[str, External]:
    found = {}
    for name, (program, _) in TOOLS.items():
        path = shutil.which(program)
        # Spack expects PREFIX/bin/PROGRAM.
        if not path or (folder := Path(path).parent.resolve()).name != "bin":
            continue
        if version := re.search(r"\d+(\.\d+)+", _ask(path, "--version")):
            found[name] = External(version=version.group(), prefix=str(folder.parent))
    return found


def tools_needed(names: Iterable[str]) -> list[Need]:
    """Those of the build tools `names` that this machine lacks."""
    lacking = sorted((set(names) & TOOLS.keys()) - _tools().keys())
    return [Need(TOOLS[name][0], (TOOLS[name][1],)) for name in lacking]


def _os_name() -> str:
    """As `spack arch -o` spells it."""
    parts = re.split(r"[^\w-]", distro.version())
    version = ".".join(parts[:2]) if "ubuntu" in distro.id() else parts[0]
    return f"{distro.id()}{version}".replace("-", "_")


def _cpu(gcc_version: str) -> str:
    """The newest generic level, such as x86_64_v3, that this CPU runs and this gcc can target.

    Only the MPI bindings are compiled, so the exact model would gain nothing, and Spack may not
    know it yet.
    """
    generic = archspec.cpu.host().generic
    for target in (generic, *generic.ancestors):
        try:
            target.optimization_flags("gcc", gcc_version)
        except ValueError:
            continue
        return str(target.name)
    return str(generic.family.name)
