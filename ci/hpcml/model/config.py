"""The two files of hpcml's own in environments/config."""

from typing import Annotated

from hpcml.model import schema
from hpcml.model.schema import Model, Numeric


class Checkout(Model):
    git: str
    commit: Annotated[str, schema.matching(r"[0-9a-f]{40}", "a full commit", "40 hex digits")]


class SpackPin(schema.File):
    spack: Checkout
    spack_packages: Checkout


class Drivers(schema.File):
    rocm: dict[Numeric, schema.Ranges]
    cuda: dict[Numeric, Numeric]
