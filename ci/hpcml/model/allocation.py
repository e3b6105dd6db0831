"""Turns what a user asks for into what the site can give, or says which limit is in the way."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hpcml.model import walltime
from hpcml.model.errors import Problem, UserError, suggest
from hpcml.model.layout import site_file
from hpcml.model.scheduler import OPTION, WORD, Node, Partition, Scheduler
from hpcml.model.site import Site

DEFAULT_MINUTES = 60
#: The launcher's line follows from what these say, so --option must not change them.
_MEMORY = ("mem", "mem-per-cpu", "mem-per-gpu")
_DERIVED = {
    "slurm": {
        "--nodes": "N nodes",
        "--time": "t time",
        "--partition": "p partition",
        "--account": "A account",
        "--name": "J job-name",
        "--tasks-per-node": "n ntasks ntasks-per-node",
        "--gpus-per-node": "G gpus gpus-per-node gpus-per-task",
        "--cpus-per-task": "c cpus-per-task",
    },
    "lsf": {
        "--nodes": "n nnodes",
        "--time": "W",
        "--partition": "q",
        "--account": "G",
        "--name": "J",
    },
}


@dataclass(frozen=True)
class Wish:
    name: str
    nodes: int = 1
    account: str | None = None
    time: str | None = None
    partition: str | None = None
    gpus_per_node: int | None = None
    tasks_per_node: int | None = None
    cpus_per_task: int | None = None
    #: A job that must have ended well first.
    after: str | None = None
    options: tuple[str, ...] = ()
    #: A build prefers a partition without GPUs, and needs a local disk.
    build: bool = False
    default_minutes: int = DEFAULT_MINUTES


@dataclass(frozen=True)
class Allocation:
    """The counts are for one node."""

    scheduler: Scheduler
    name: str
    account: str | None
    partition: str | None
    minutes: int
    nodes: int
    gpus: int
    tasks: int
    cpus_per_task: int | None
    memory_gb: int | None
    #: It has all of each node's GPUs.
    whole: bool
    exclusive: bool
    #: The cores of each task, where they follow from the node's wiring.
    cores: tuple[tuple[int, ...], ...]
    disk: str | None
    after: str | None
    options: tuple[str, ...]
    #: What the user may not expect.
    notes: tuple[str, ...] = ()

    @property
    def has_own_log(self) -> bool:
        return any(_option_name(one) in ("o", "oo", "output") for one in self.options)

    @property
    def all_tasks(self) -> int:
        return self.nodes * self.tasks

    @property
    def masks(self) -> list[str]:
        digits = max(map(max, self.cores)) // 4 + 1
        return [f"0x{sum(1 << core for core in cores):0{digits}x}" for cores in self.cores]


def allocate(site_name: str, site: Site, wish: Wish) -> Allocation:
    if (scheduler := site.scheduler) is None:
        fix = f"add `scheduler` to {site_file(site_name)}"
        raise UserError(Problem(f"{site_name} has no scheduler", fix))
    _require_words(wish)
    _require_extra(wish.options, scheduler)
    asked = walltime.parse(wish.time, scheduler.kind) if wish.time is not None else None
    per_node = site.gpu.per_node if site.gpu else 0
    share = _gpus(site_name, per_node, wish)
    name, partition = _partition(site_name, scheduler, wish, asked, share, per_node)
    if partition.cpu_only and wish.gpus_per_node and not wish.build:
        raise UserError(Problem(f"{name} has no GPUs", "leave out --gpus-per-node or --partition"))
    gpus = 0 if partition.cpu_only else share
    tasks = wish.tasks_per_node or gpus or 1
    if gpus and tasks not in (1, gpus):
        cause = f"{tasks} tasks cannot share {gpus} GPUs"
        raise UserError(Problem(cause, f"give --tasks-per-node {gpus}, or 1"))
    node = partition.node(site.node)
    part = (share, per_node) if gpus or (wish.build and per_node) else None
    cpus = _cpus(site_name, scheduler, node, wish, tasks, part)
    whole = 0 < gpus == per_node
    near = node.cores_by_gpu if whole and tasks == gpus and not partition.cores else []
    masked = bool(near) and scheduler.launcher == "srun"
    # Slurm refuses --mem beside --mem-per-cpu or --mem-per-gpu.
    memory = None if any(_option_name(one) in _MEMORY for one in wish.options) else node.memory_gb
    return Allocation(
        scheduler=scheduler,
        name=wish.name,
        account=_account(site_name, scheduler, wish.account, gpus),
        partition=name,
        minutes=asked
        or min(wish.default_minutes, partition.minutes(wish.nodes) or wish.default_minutes),
        nodes=wish.nodes,
        gpus=gpus,
        tasks=tasks,
        cpus_per_task=cpus,
        memory_gb=memory * part[0] // part[1] if memory and part else None,
        whole=whole,
        # A mask names cores of the node, so the job must own them all.
        exclusive=(masked and not partition.whole_nodes)
        or (whole and scheduler.gpu_request == "packs"),
        cores=tuple(tuple(cores[:cpus]) for cores in near if masked),
        disk=scheduler.build_disk if wish.build else None,
        after=wish.after,
        options=(*scheduler.options, *wish.options),
        notes=tuple(_notes(name, partition, asked, shared=0 < gpus < per_node)),
    )


def _notes(
    name: str | None, partition: Partition, minutes: int | None, *, shared: bool
) -> Iterator[str]:
    if shared and partition.whole_nodes:
        yield f"{name} gives whole nodes, so the GPUs that the job leaves idle are charged too"
    if name and not partition.max_hours and (minutes or 0) > DEFAULT_MINUTES:
        yield f"no time limit is known for {name}, so --time was held against none"
    if partition.note:
        yield f"{name}: {partition.note}"


def _option_name(option: str) -> str:
    return re.split("[= ]", option.lstrip("-"))[0]


def _require_extra(options: Iterable[str], scheduler: Scheduler) -> None:
    kind, derived = scheduler.kind, _DERIVED[scheduler.kind]
    if scheduler.selected_by == "qos":
        derived = {**derived, "--partition": "q qos"}
    for option in options:
        # Slurm also takes -N2.
        name = option[1] if kind == "slurm" and option[1] != "-" else _option_name(option)
        for flag, names in derived.items():
            if name in names.split():
                cause = f"--option={option} would contradict the rest of the script"
                raise UserError(Problem(cause, f"use {flag}"))


def _require_words(wish: Wish) -> None:
    """Slurm and LSF each read quotes in their own way, so nothing in the header may need them."""
    word = "use letters, digits and . _ + -"
    rules = [
        ("--name", wish.name, WORD, word),
        ("--partition", wish.partition, WORD, word),
        ("--after", wish.after, r"[0-9]+", "give a job's number"),
        *(("--option", one, OPTION, "write it like --option=--qos=devel") for one in wish.options),
    ]
    problems = [
        Problem(f"{flag} {value!r} cannot be written in a job's header", fix)
        for flag, value, pattern, fix in rules
        if value is not None and not re.fullmatch(pattern, value)
    ]
    if problems:
        raise UserError(*problems)


def _gpus(site_name: str, per_node: int, wish: Wish) -> int:
    if wish.gpus_per_node and wish.gpus_per_node > per_node:
        cause = f"a node of {site_name} has {per_node or 'no'} GPUs, not {wish.gpus_per_node}"
        fix = "ask for more --nodes" if per_node else "use --tasks-per-node"
        raise UserError(Problem(cause, fix))
    tasks = wish.tasks_per_node or 1
    return wish.gpus_per_node or (tasks if 1 < tasks < per_node else per_node)


def limits_in_words(name: str, partition: Partition, size: int) -> str:
    nodes, gpus, minutes = partition.max_nodes, partition.max_gpus, partition.minutes(size)
    for_size = f" for {_nodes(size)}" * bool(partition.max_hours_up_to)
    limits = [
        nodes and _nodes(nodes),
        gpus and f"{gpus} GPUs in all",
        minutes and walltime.in_words(minutes) + for_size,
    ]
    return f"{name} allows {' and '.join(one for one in limits if one) or 'any size'}"


def _nodes(count: int) -> str:
    return f"{count} node{'s' * (count > 1)}"


def _partition(
    site_name: str, scheduler: Scheduler, wish: Wish, minutes: int | None, gpus: int, per_node: int
) -> tuple[str | None, Partition]:
    known, shared = scheduler.partitions, gpus < per_node
    if not known:
        return wish.partition, Partition()
    if wish.partition and wish.partition not in known:
        limits = ", ".join(limits_in_words(*one, wish.nodes) for one in known.items())
        cause = f"{site_name}'s file has no partition '{wish.partition}' ({limits})"
        raise UserError(Problem(cause, suggest(wish.partition, known)))

    def fits(one: Partition) -> bool:
        return one.fits(wish.nodes, wish.nodes * gpus, minutes)

    offered = {name: one for name, one in known.items() if wish.build or not one.cpu_only} or known
    usual = {name: one for name, one in offered.items() if not one.by_name} or offered
    candidates = {wish.partition: known[wish.partition]} if wish.partition else usual
    if fitting := [(name, one) for name, one in candidates.items() if fits(one)]:
        # Where nodes come whole, part of one is charged in full.
        return min(fitting, key=lambda one: (not one[1].cpu_only, shared and one[1].whole_nodes))
    size = _nodes(wish.nodes) + (f" for {walltime.in_words(minutes)}" if minutes else "")
    limits = ", ".join(limits_in_words(*one, wish.nodes) for one in candidates.items())
    others = [name for name, one in offered.items() if fits(one)]
    fix = f"use --partition {others[0]}" if others else "ask for less"
    raise UserError(Problem(f"{site_name} cannot run a job of {size}: {limits}", fix))


def _cpus(
    site_name: str,
    scheduler: Scheduler,
    node: Node,
    wish: Wish,
    tasks: int,
    part: tuple[int, int] | None,
) -> int | None:
    """`part` is the job's GPUs and the node's; its share of the cores goes with them."""
    gpus, per_node = part or (1, 1)
    usable = node.usable_cores and node.usable_cores // per_node * gpus
    if usable and tasks * (wish.cpus_per_task or 1) > usable:
        owner = "a node" if gpus == per_node else f"a job with {gpus} of {per_node} GPUs"
        cause = (
            f"{owner} has {usable} cores on {site_name}, not {tasks * (wish.cpus_per_task or 1)}"
        )
        fix = f"give --cpus-per-task {usable // tasks} or less"
        raise UserError(Problem(cause, fix if usable >= tasks else "ask for fewer tasks"))
    if wish.cpus_per_task or not part:
        return wish.cpus_per_task
    if scheduler.cores_per_gpu and tasks == gpus and not wish.build:
        usable = scheduler.cores_per_gpu * gpus
    return usable and usable // tasks


def _account(site_name: str, scheduler: Scheduler, given: str | None, gpus: int) -> str | None:
    rule = scheduler.account
    fix = f"give --account like {rule.example}" if rule else "use letters, digits and . _ + -"
    if given is None:
        if rule:
            raise UserError(Problem(f"a job on {site_name} needs an account", fix))
        return None
    bare = given.removesuffix(rule.suffix) if rule else given
    if not re.fullmatch(WORD, bare) or (rule and not rule.takes(given)):
        form = f", which have the form {rule.pattern}" if rule and rule.pattern != WORD else ""
        raise UserError(Problem(f"{given!r} is not one of {site_name}'s accounts{form}", fix))
    return bare + (rule.suffix if rule and gpus else "")
