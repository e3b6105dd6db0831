"""A machine: its site.yaml laid over the platforms that it names."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any

import archspec.cpu
from pydantic import Field, PositiveInt

from hpcml.model import schema, versions
from hpcml.model.document import Document, Key
from hpcml.model.errors import Problem, nearest, suggest
from hpcml.model.schema import AbsolutePath, Model, Name, Numeric, Several, Version, one_of

LOCAL = "local"

Target = Annotated[str, schema.among(lambda: archspec.cpu.TARGETS, "a CPU that archspec knows")]
Module = Annotated[str, schema.matching(r"[\w.+/-]+", "a module name", "rocm/6.3.4")]
Component = Annotated[
    str, schema.matching(rf"[a-z0-9-]+( +{schema.VARIANTS})?", "a package name", "'hip +rocm'")
]
VariableName = Annotated[str, schema.matching(r"[A-Za-z_][A-Za-z0-9_]*", "a variable", "NCCL_NET")]


class Runtime(Model):
    """What Spack calls the parts of one GPU vendor's software."""

    toolkit: str
    arch_variant: str
    arch_pattern: str
    arch_example: str
    collective: str


RUNTIMES = {
    "rocm": Runtime(
        toolkit="hip",
        arch_variant="amdgpu_target",
        arch_pattern=r"gfx\d{2,3}[0-9a-f](:xnack[+-])?",
        arch_example="gfx90a",
        collective="rccl",
    ),
    "cuda": Runtime(
        toolkit="cuda",
        arch_variant="cuda_arch",
        arch_pattern=r"\d{2,3}[af]?",
        arch_example="80",
        collective="nccl",
    ),
}


class System(Model):
    name: Annotated[str, schema.matching(r"[a-z][a-z0-9_.]*", "Spack's name of an OS", "sles15")]
    glibc: Numeric
    glibc_prefix: AbsolutePath = "/usr"


class Cpu(Model):
    login: Target
    compute: Annotated[Several[Target], Field(min_length=1)]

    @property
    def family(self) -> str:
        return str(archspec.cpu.TARGETS[self.login].family.name)

    @property
    def target(self) -> str:
        """The newest target that the login nodes and all compute nodes can run."""
        cpus = [archspec.cpu.TARGETS[name] for name in (self.login, *self.compute)]
        shared = [one for one in (cpus[0], *cpus[0].ancestors) if all(one <= cpu for cpu in cpus)]
        return str(max(shared, key=lambda one: len(one.ancestors)).name)


class Gpu(Model):
    runtime: Annotated[str, one_of(*RUNTIMES)]
    arch: Annotated[Several[str], Field(min_length=1)]
    per_node: PositiveInt
    driver: Numeric | None = None


class Fabric(Model):
    kind: Annotated[str, one_of("slingshot", "infiniband", "ethernet")]
    plugin: Version | None = None


class Compiler(Model):
    name: Annotated[str, one_of("gcc")]
    version: Version
    prefix: AbsolutePath
    c: AbsolutePath
    cxx: AbsolutePath
    fortran: AbsolutePath | None = None
    modules: Several[Module] = ()


class External(Model):
    version: Version
    prefix: AbsolutePath
    variants: schema.Variants | None = None
    modules: Several[Module] = ()
    needs: Several[Name] = ()
    components: Several[Component] = ()


class Partition(Model):
    max_nodes: PositiveInt | None = None
    max_hours: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    whole_nodes: bool = False


class Scheduler(Model):
    kind: Annotated[str, one_of("slurm", "lsf")]
    launcher: Annotated[str, one_of("srun", "jsrun", "mpiexec", "mpirun")]
    partitions: dict[str, Partition] = {}


class Variable(Model):
    value: Annotated[str, schema.matching(r"[^\0]*", "free of NUL characters", "PHB")]
    why: Annotated[str, schema.matching(r"(?s).*\S.*", "a reason", "'Keeps RCCL on Slingshot.'")]
    source: str
    scope: Annotated[str, one_of("activation", "job", "multi-node", "task")] = "activation"
    when: schema.Condition | None = None


class Site(schema.File):
    title: str
    status: Annotated[str, one_of("in-service", "retired")] = "in-service"
    platforms: Several[Name] = ()
    stacks: Several[Name] = ()
    os: System
    cpu: Cpu
    gpu: Gpu | None = None
    fabric: Fabric | None = None
    compiler: Compiler
    mpi: Name
    externals: dict[Name, External]
    require: dict[Name, schema.Constraint] = {}
    scheduler: Scheduler | None = None
    containers: Annotated[str, one_of("none", "singularity", "apptainer")] = "none"
    variables: dict[VariableName, Variable] = {}
    sources: dict[str, str] = {}
    unverified: dict[str, str] = {}
    offline: bool = False

    @property
    def python(self) -> str:
        """Major and minor version."""
        return ".".join(self.externals["python"].version.split(".")[:2])

    @property
    def slingshot(self) -> bool:
        return self.fabric is not None and self.fabric.kind == "slingshot"

    def meets(self, condition: str | None) -> bool:
        """Whether the site has the external that a `when` names, in one of its versions."""
        if condition is None:
            return True
        name, _, ranges = condition.partition("@")
        external = self.externals.get(name)
        return external is not None and (not ranges or versions.within(external.version, ranges))


def names(value: Any) -> list[str]:
    """The text items of a value that has not been validated yet."""
    items = value if isinstance(value, list | dict) else [value]
    return [item for item in items if isinstance(item, str)]


def cross_problems(site: Document, name: str, stacks: Collection[str]) -> Iterator[Problem]:
    """Errors between keys. They are read from the raw data, so that no other error hides them."""
    for stack in names(site.data.get("stacks")):
        if stack not in stacks:
            yield site.problem(("stacks",), f"there is no stack '{stack}'", suggest(stack, stacks))
    if "offline" in site.data and name != LOCAL:
        fix = "remove it, and give Spack a source mirror"
        yield site.problem(("offline",), f"only the site '{LOCAL}' has an offline mode", fix)
    yield from _external_problems(site)
    yield from _hardware_problems(site)
    yield from _reference_problems(site)


def _at(site: Document, *key: str) -> Any:
    value: Any = site.data
    for part in key:
        value = value.get(part) if isinstance(value, dict) else None
    return value


def _external_problems(site: Document) -> Iterator[Problem]:
    if not isinstance(_at(site, "externals"), dict):
        return
    externals = names(_at(site, "externals"))
    wanted: list[tuple[Key, str]] = [(("externals",), "python")]
    wanted += [(("mpi",), mpi) for mpi in names(_at(site, "mpi"))]
    wanted += [(("gpu", "runtime"), one) for one in RUNTIMES if one == _at(site, "gpu", "runtime")]
    if _at(site, "fabric", "kind") == "slingshot":
        wanted.append((("fabric", "kind"), "libfabric"))
    for name in externals:
        for need in names(_at(site, "externals", name, "needs")):
            wanted.append((("externals", name, "needs"), need))
    for key, name in wanted:
        if name not in externals:
            fix = "add it with its version and prefix"
            if close := nearest(name, externals):
                # Under these two keys the user wrote the name; elsewhere it is ours.
                written = key[-1] in ("mpi", "needs")
                fix = f"did you mean '{close}'?" if written else f"is '{close}' meant to be it?"
            yield site.problem(key, f"'{name}' is not among the externals", fix)


def _hardware_problems(site: Document) -> Iterator[Problem]:
    for name, runtime in RUNTIMES.items():
        for arch in names(_at(site, "gpu", "arch")) if name == _at(site, "gpu", "runtime") else ():
            if not re.fullmatch(runtime.arch_pattern, arch):
                fix = f"write it like {runtime.arch_example}"
                yield site.problem(("gpu", "arch"), f"'{arch}' is not a {name} target", fix)
    cpus = names(_at(site, "cpu", "login")) + names(_at(site, "cpu", "compute"))
    families = {
        archspec.cpu.TARGETS[cpu].family.name for cpu in cpus if cpu in archspec.cpu.TARGETS
    }
    if len(families) > 1:
        cause = f"mixes the families {' and '.join(sorted(families))}"
        yield site.problem(
            ("cpu",), cause, "give as `login` the CPU of the nodes that you build on"
        )


def _reference_problems(site: Document) -> Iterator[Problem]:
    sources = names(_at(site, "sources"))
    for variable in names(_at(site, "variables")):
        source = _at(site, "variables", variable, "source")
        if isinstance(source, str) and source not in sources:
            fix = suggest(source, sources) if sources else "add it under `sources`"
            key = ("variables", variable, "source")
            yield site.problem(key, f"'{source}' is not among the sources", fix)
    written = {".".join(map(str, key)) for key in site.marks}
    for fact in names(_at(site, "unverified")):
        if fact not in written:
            close = suggest(fact, written)
            fix = close if close.endswith("?") else "name a key like os.glibc"
            yield site.problem(("unverified", fact), "names no key of this site", fix)
