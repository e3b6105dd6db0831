"""`hpcml diff`"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hpcml.generate.listing import origin
from hpcml.model.environment import LOCK
from hpcml.model.errors import Problem, UserError
from hpcml.model.lock import Lock, Node, read_lock
from hpcml.model.project import Project, gather


@dataclass(frozen=True)
class Difference:
    name: str
    #: None where that side lacks it.
    a: str | None
    b: str | None


@dataclass(frozen=True)
class _Side:
    lock: Lock
    #: None for a bare lock, which does not have them.
    variables: dict[str, str] | None


def compare(project: Project, a: str, b: str) -> dict[str, list[Difference]]:
    """The machine, the packages and the variables, each with only what differs."""
    one, other = gather(partial(_side, project, name) for name in (a, b))
    both = one.variables is not None and other.variables is not None
    return {
        "machine": _differing(_machine(one.lock), _machine(other.lock)),
        "packages": _packages(one.lock, other.lock),
        "variables": _differing(one.variables or {}, other.variables or {}) if both else [],
    }


def _side(project: Project, name: str) -> _Side:
    if "/" in name or Path(name).is_file():
        file = str(Path(name) / LOCK) if Path(name).is_dir() else name
        return _Side(read_lock(Path(file), file), None)
    env = project.environment(name)
    if (lock := env.lock()) is None:
        raise UserError(Problem(f"{name} has no lock", f"run `hpcml lock {name}`"))
    variables = {
        key: one.value + ("" if one.scope == "activation" else f" ({one.scope})")
        for key, one in env.variables.items()
    }
    return _Side(lock, variables)


def _differing(a: dict[str, str], b: dict[str, str]) -> list[Difference]:
    names = sorted(a.keys() | b.keys())
    return [Difference(key, a.get(key), b.get(key)) for key in names if a.get(key) != b.get(key)]


def _machine(lock: Lock) -> dict[str, str]:
    built = [node for node in lock.nodes if not node.external] or lock.nodes
    return {
        "os": ", ".join(sorted({node.os for node in built})),
        "target": ", ".join(sorted({node.target for node in built})),
    }


def _settings(node: Node) -> set[str]:
    settings = set()
    for name, value in node.variants.items():
        if isinstance(value, bool):
            settings.add(f"{'+' if value else '~'}{name}")
        elif name == "patches":
            settings.add(f"patches={','.join(one[:7] for one in node.values(name))}")
        elif value and name != "build_system":
            settings.add(f"{name}={','.join(node.values(name))}")
    return settings


def _packages(a: Lock, b: Lock) -> list[Difference]:
    """A package's version and origin, with those of its variants that the other side lacks."""
    by_name: dict[str, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
    for side, lock in enumerate((a, b)):
        for node in lock.nodes:
            by_name[node.name][side].append(node)
    described: tuple[dict[str, str], dict[str, str]] = ({}, {})
    for name, sides in by_name.items():
        shared = set.intersection(*(_settings(node) for nodes in sides for node in nodes))
        for nodes, texts in zip(sides, described, strict=True):
            if nodes:
                texts[name] = "; ".join(sorted({_described(node, shared) for node in nodes}))
    return _differing(*described)


def _described(node: Node, shared: set[str]) -> str:
    place = f"{origin(node)} {node.prefix or ''}".strip()
    return " ".join([node.release, *sorted(_settings(node) - shared), f"({place})"])
