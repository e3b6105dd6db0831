"""`hpcml install`, and the same pins without Spack."""

import datetime
from pathlib import Path

from hpcml.external import files, index, venv
from hpcml.external.spack import Spack
from hpcml.model import recipes
from hpcml.model.document import digest
from hpcml.model.environment import EVIDENCE, Environment
from hpcml.model.errors import Problem, StepError, UserError
from hpcml.model.findings import Report
from hpcml.model.pins import spack_name
from hpcml.model.project import Project
from hpcml.model.record import Evidence
from hpcml.model.schema import FORMAT
from hpcml.model.site import LOCAL
from hpcml.workflows import check, lock, machine
from hpcml.workflows.console import Console


def environment(
    project: Project, name: str, console: Console, archives: Path | None = None
) -> Environment:
    if archives and not archives.is_dir():
        raise UserError(Problem("is not a folder", "correct --archives", str(archives)))
    if project.locate(name)[0] == LOCAL:
        lock.environments(project, [name], console, force=False)
    env = project.environment(name)
    if errors := Report.of([], check.of(project, env)).errors:
        faults = "".join(f"\n  {one.message}; {one.fix}" for one in errors)
        raise StepError(f"{name} fails `hpcml check`, so nothing was installed:{faults}")
    spack = machine.get_spack(project, console)
    if folder := archives or (env.site.archives and Path(env.site.archives)):
        _take_archives(env, spack, folder, console)
    with_spack(env, spack, console)
    return env


def _take_archives(env: Environment, spack: Spack, folder: Path, console: Console) -> None:
    if not folder.is_dir():
        console.say(f"The site's archives folder {folder} is not here; Spack will download them")
        return
    with console.working(f"Checking the archives in {folder}"):
        taken = spack.take_archives(env.name, folder.absolute())
    for package, file in taken.items():
        console.say(f"{package} comes from {file}, whose checksum is right")
    if not taken:
        console.say(f"No file in {folder} has a checksum that {env.name} needs")


def with_spack(env: Environment, spack: Spack, console: Console) -> None:
    """The recipes themselves refuse the wrong machine, so that plain `spack install` does too."""
    wait = f"; compiling {' and '.join(env.line.compiled)} takes minutes the first time"
    console.say(f"Installing {env.name} with `spack install`{wait if env.line.compiled else ''}")
    if not spack.install(env.name):
        raise StepError(f"`spack install` of {env.name} failed; its reason is above")
    if installed := env.lock():
        today = datetime.datetime.now(datetime.timezone.utc).date().isoformat()
        evidence = Evidence(format=FORMAT, lock=installed.digest, installed=today)
        files.publish({env.folder / EVIDENCE: files.as_json(evidence)})


def with_pip(env: Environment, console: Console) -> Path:
    """Install into a virtual environment, and return its folder. This is no evidence for a lock."""
    pins = lock.current_pins(env)
    wheels = "".join(
        index.requirement(n, pin.version, pin.sha256) for n, pin in pins.wheels.items()
    )
    sources = {
        name: index.requirement(
            name, version, recipes.checksum(env.root, spack_name(name), version)
        )
        for name, version in env.line.compiled.items()
    }
    python, mpi = env.site.externals["python"], env.site.externals[env.site.mpi]
    key = digest([wheels, sources, python.model_dump(), env.site.mpi, mpi.model_dump()])
    folder = files.cache() / "pip" / f"{env.name}-{key[:12]}"
    done = folder / "complete"
    with files.exclusive(folder.parent):
        if done.exists():
            console.say(f"The pins are already installed in {folder}")
            return folder
        with console.working(f"Installing {len(pins.wheels)} pinned wheels with pip"):
            venv.create(folder, Path(python.place) / f"bin/python{env.site.python}")
            venv.install_wheels(folder, wheels)
        # In the stack's order, since one may need another to build.
        for name, requirement in sources.items():
            with console.working(f"Compiling {name} against {env.site.mpi} with pip"):
                venv.compile_sources(folder, requirement, Path(mpi.place) / "bin/mpicc")
        files.publish({done: ""})
    return folder
