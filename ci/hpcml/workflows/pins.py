"""`hpcml pins`"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hpcml.external import files, index
from hpcml.generate import wheels
from hpcml.model.environment import PINS, read_generated
from hpcml.model.errors import StepError
from hpcml.model.pins import Pin, Pins, Request, spack_name
from hpcml.model.project import Project
from hpcml.model.recipes import WHEEL_REPO, recipe_path
from hpcml.workflows.console import Console


@dataclass(frozen=True)
class PinSet:
    stack: str
    file: str
    request: Request
    pins: Pins | None


@dataclass(frozen=True)
class Change:
    file: str
    project: str
    old: str | None
    new: str | None


def pin_sets(project: Project, stack: str) -> Iterator[PinSet]:
    """Each set that the stack asks for, with what is on disk for it."""
    for name, line in project.stack(stack).lines.items():
        for python, family in itertools.product(line.python, line.family):
            request = Request.of(line, python, family)
            file = str(PINS / f"{request.name(stack, name)}.json")
            yield PinSet(stack, file, request, read_generated(Pins, project.root, file))


def refresh(
    project: Project, stacks: Sequence[str], console: Console, *, keep: bool
) -> list[Change]:
    """Resolve to the newest wheels allowed. Nothing is written unless every set resolves."""
    sets = [one for stack in stacks or project.stack_names() for one in pin_sets(project, stack)]
    texts: dict[Path, str] = {}
    changes = []
    metadata: dict[str, str] = {}
    for one in sets:
        if keep and one.pins and one.pins.request == one.request:
            continue
        with console.working(f"Resolving {Path(one.file).stem}"):
            pinned = {r.project: _pin(r, one.request, metadata) for r in index.resolve(one.request)}
        for name in pinned:
            recipe = project.root / recipe_path(WHEEL_REPO, spack_name(name))
            if not recipe.exists():
                texts[recipe] = wheels.recipe(name)
        texts[project.root / one.file] = files.as_json(
            wheels.pin_set(one.stack, one.request, pinned)
        )
        before = one.pins.wheels if one.pins else {}
        for name in sorted(before.keys() | pinned.keys()):
            if (old := before.get(name)) != (new := pinned.get(name)):
                changes.append(Change(one.file, name, _version(old), _version(new)))
    files.publish(texts)
    return changes


def _version(pin: Pin | None) -> str | None:
    return pin.version if pin else None


def _pin(release: index.Release, request: Request, metadata: dict[str, str]) -> Pin:
    file = wheels.best_file(release.files, request)
    if file is None:
        wanted = f"Python {request.python} on {request.family}"
        raise StepError(f"the index has no checksummed wheel of {release.project} for {wanted}")
    if file not in metadata:
        metadata[file] = index.metadata(release, file, request.python, wheels.platforms(request))
    return wheels.pin(file, release.files[file], metadata[file], request)
