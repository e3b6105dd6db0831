"""Pins: the exact wheels of one stack line, for one Python and one CPU family."""

from typing import Annotated

from hpcml.model import schema
from hpcml.model.schema import Model
from hpcml.model.stack import Line


class Request(Model):
    """What was asked of the resolver. Pins are stale when the stack asks for something else."""

    python: str
    family: str
    glibc: str
    wheels: tuple[str, ...]
    build_wheels: tuple[str, ...]

    @classmethod
    def of(cls, line: Line, python: str, family: str) -> "Request":
        return cls(
            python=python,
            family=family,
            glibc=line.glibc,
            wheels=tuple(sorted(line.wheels)),
            build_wheels=tuple(sorted({"pip", *line.build_wheels})),
        )

    def name(self, stack: str, line: str) -> str:
        return f"{stack}-{line}-cp{self.python.replace('.', '')}-{self.family}"


class Pin(Model):
    version: str
    file: str
    sha256: Annotated[str, schema.matching(r"[0-9a-f]{64}", "a SHA-256 sum", "64 hex digits")]
    spack_version: str
    #: Spack specs that hold wherever this file is installed.
    requires: tuple[str, ...]
    #: Spack specs that hold only for this Python and CPU family.
    requires_here: tuple[str, ...]


class Pins(schema.File):
    generated: str
    request: Request
    #: The projects that the environment installs by name; the rest are their dependencies or
    #: build tools.
    roots: tuple[str, ...]
    wheels: dict[str, Pin]


def spack_name(project: str) -> str:
    return f"py-{project}"
