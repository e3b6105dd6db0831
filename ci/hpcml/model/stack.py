"""A stack: the Python packages to install, in one line of versions for each kind of GPU."""

from typing import Annotated

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, Field

from hpcml.model import schema
from hpcml.model.schema import Model, Name, Numeric, Several, Version


def _requirement(text: str) -> str:
    try:
        plain = not (Requirement(text).url or Requirement(text).marker)
    except InvalidRequirement:
        plain = False
    if not plain:
        raise schema.invalid(f"{text!r} is not a name and versions", "write it like jax==0.5.0")
    return text


Wheel = Annotated[str, AfterValidator(_requirement)]
Python = Annotated[str, schema.matching(r"3\.\d+", "a Python release", "3.12")]
Family = Annotated[str, schema.one_of("x86_64", "aarch64", "ppc64le")]


def project_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


class Line(Model):
    when: schema.Condition | None = None
    python: Annotated[Several[Python], Field(min_length=1)]
    family: Annotated[Several[Family], Field(min_length=1)]
    glibc: Annotated[Numeric, schema.matching(r"2\.\d+", "a glibc release", "2.28")]
    wheels: Annotated[Several[Wheel], Field(min_length=1)]
    build_wheels: Several[Wheel] = ()
    compiled: dict[Name, Version] = {}
    require: dict[Name, schema.Constraint] = {}
    notes: Several[str] = ()


class Stack(schema.File):
    title: str
    example: str
    lines: dict[Name, Line]
