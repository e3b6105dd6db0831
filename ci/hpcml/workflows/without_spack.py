"""An environment's pins, installed with pip on a machine that cannot get Spack."""

from pathlib import Path

from hpcml.external import files, index, venv
from hpcml.model import recipes
from hpcml.model.digests import digest
from hpcml.model.environment import Environment
from hpcml.model.pins import spack_name
from hpcml.workflows import lock
from hpcml.workflows.console import Console


def install(env: Environment, console: Console) -> Path:
    """Install into a virtual environment, and return its folder. This is no evidence for a lock."""
    pins = lock.current_pins(env)
    wheels = "".join(
        index.requirement(n, pin.version, pin.sha256) for n, pin in pins.wheels.items()
    )
    sources = {
        name: index.requirement(
            name, version, recipes.declared_sha256(env.root, spack_name(name), version)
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
