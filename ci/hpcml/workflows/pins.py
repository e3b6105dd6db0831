"""`hpcml pins`"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name, parse_wheel_filename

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
    line: str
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
    owner = project.pins_owner(stack)
    for name, line in project.stack(stack).lines.items():
        for python, family in itertools.product(
            line.python, line.family if line.has_wheels else ()
        ):
            request = Request.of(line, python, family)
            file = str(PINS / f"{request.name(owner, name)}.json")
            yield PinSet(owner, name, file, request, read_generated(Pins, project.root, file))


def refresh(
    project: Project, stacks: Sequence[str], console: Console, *, keep: bool
) -> list[Change]:
    """Resolve to the newest wheels allowed. Nothing is written unless every set resolves."""
    chosen = stacks or project.stack_names()
    sets = {one.file: one for stack in chosen for one in pin_sets(project, stack)}
    texts: dict[Path, str] = {}
    recipes: dict[Path, str] = {}
    changes = []
    for one in sets.values():
        if keep and one.pins and one.pins.request == one.request:
            continue
        with console.working(f"Resolving {Path(one.file).stem}"):
            try:
                pinned = _resolve(one.request)
            except StepError as error:
                raise StepError(f"{project.line_place(one.stack, one.line)}: {error}") from error
        for name in pinned:
            recipes[project.root / recipe_path(WHEEL_REPO, spack_name(name))] = wheels.recipe(name)
        texts[project.root / one.file] = files.as_json(
            wheels.pin_set(one.stack, one.request, pinned)
        )
        before = one.pins.wheels if one.pins else {}
        for name in sorted(before.keys() | pinned.keys()):
            if (old := before.get(name)) != (new := pinned.get(name)):
                changes.append(Change(one.file, name, _version(old), _version(new)))
    # Only now: resolving takes minutes, in which someone may have written one.
    files.publish({**{path: text for path, text in recipes.items() if not path.exists()}, **texts})
    return changes


def _version(pin: Pin | None) -> str | None:
    return pin.version if pin else None


def _resolve(request: Request) -> dict[str, Pin]:
    stand_ins = {one.file: wheels.stand_in_metadata(one) for one in request.downloads}
    downloads = {parse_wheel_filename(one.file)[0]: one for one in request.downloads}
    chosen, metadata = {}, {}
    for release in index.resolve(request, stand_ins):
        if download := downloads.get(canonicalize_name(release.project)):
            chosen[release.project] = (download.file, download.sha256)
            metadata[release.project] = stand_ins[download.file]
            continue
        file = wheels.best_file(release.files, request)
        if file is None:
            wanted = f"Python {request.python} on {request.family}"
            raise StepError(f"the index has no checksummed wheel of {release.project} for {wanted}")
        chosen[release.project] = (file, release.files[file])
        platforms = wheels.platforms(request)
        metadata[release.project] = index.metadata(release, file, request.python, platforms)
    return {name: wheels.pin(*found, metadata, request) for name, found in chosen.items()}
