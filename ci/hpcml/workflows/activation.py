"""Keeps a record of what activating an environment does, for jobs, modules and extensions."""

from hpcml.external import files
from hpcml.generate import activation as script
from hpcml.model.activation import RECORD, SCRIPT, VIEW, Activation, Change
from hpcml.model.digests import digest
from hpcml.model.environment import MANIFEST, Environment, read_generated
from hpcml.model.errors import Problem, UserError
from hpcml.model.project import Project
from hpcml.model.schema import FORMAT
from hpcml.model.text_file import read_text
from hpcml.workflows.console import Console


def changes(
    project: Project, env: Environment, console: Console, *, again: bool = False
) -> tuple[Change, ...] | None:
    """None if the lock is not installed. Spack is asked only when something has changed."""
    if (key := _key(env)) is None:
        return None
    record = None if again else read_generated(Activation, env.root, env.shown(RECORD))
    if record and record.of == key and (env.folder / SCRIPT).exists():
        return record.changes
    from hpcml.workflows import machine  # slow to import, and most jobs need no Spack

    if (found := machine.get_spack(project, console).activation(env.name)) is not None:
        remember(env, found)
    return found


def _key(env: Environment) -> str | None:
    view, lock = env.folder / VIEW, env.lock()
    if lock is None or not view.exists():
        return None
    manifest = read_text(env.folder / MANIFEST, env.shown(MANIFEST))
    # Spack writes there the digest of the prefixes that it has linked.
    linked = [one.read_text(encoding="utf-8") for one in view.glob(".spack-view")]
    return digest([lock.digest, manifest, str(view.resolve()), linked])


def remember(env: Environment, found: tuple[Change, ...]) -> None:
    if key := _key(env):
        record = Activation(format=FORMAT, of=key, changes=found)
        files.publish(
            {
                env.folder / SCRIPT: script.script(env.name, found),
                env.folder / RECORD: files.as_json(record),
            }
        )


def required(project: Project, env: Environment, console: Console) -> tuple[Change, ...]:
    if (found := changes(project, env, console)) is None:
        fix = f"run `hpcml install {env.name}`, or use an image with --image"
        raise UserError(Problem(f"{env.name} is not installed", fix))
    return found
