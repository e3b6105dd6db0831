"""Rules for a lock's MPI, collective library and network plugin."""

from collections.abc import Iterator

from hpcml.checks import bundled
from hpcml.checks.subject import Subject, some
from hpcml.model.findings import Finding
from hpcml.model.lock import Lock, Node
from hpcml.model.site import PLUGINS, RUNTIMES

#: An MPI that is a root has no dependent to say that it is one, and nor has any in an old lock.
MPIS = frozenset(
    "cray-mpich cray-mvapich2 fujitsu-mpi hpcx-mpi intel-mpi intel-oneapi-mpi mpich mpt "
    "mvapich mvapich-plus mvapich2 mvapich2-gdr mvapich2x openmpi spectrum-mpi".split()
)


def collective_library(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu):
        return
    lock, right = subject.lock, RUNTIMES[gpu.runtime].collective
    for node in lock.named(*{runtime.collective for runtime in RUNTIMES.values()} - {right}):
        users = [other for other in lock.nodes if node.hash in other.dependencies]
        message = f"{node} is the other vendor's collective library, and these GPUs need {right}"
        fix = f"build {some(users)} against {right}" if users else f"replace it with {right}"
        yield subject.finding("wrong-collective-library", "error", message, fix)


def network_plugin(subject: Subject) -> Iterator[Finding]:
    if not (gpu := subject.site.gpu) or not subject.site.slingshot:
        return
    kind, lock = "net-plugin-not-loaded", subject.lock
    collectives = lock.named(*(runtime.collective for runtime in RUNTIMES.values()))
    collectives += bundled.collectives(lock, gpu.runtime)
    plugins = lock.named(*PLUGINS)
    if collectives and not any(_serves(plugin) == gpu.runtime for plugin in plugins):
        message = (
            f"{some(collectives)} has no OFI plugin for {gpu.runtime}, "
            "so traffic between nodes will go over TCP, not Slingshot"
        )
        yield subject.finding(kind, "error", message, f"add aws-ofi-nccl +{gpu.runtime}")
    site_copy = subject.site.externals.get("libfabric")
    for node in lock.named("libfabric"):
        if "cxi" not in node.values("fabrics"):
            message = f"{node} has fabrics={','.join(node.values('fabrics'))}; Slingshot needs cxi"
            fix = "require fabrics=cxi for it"
            if site_copy:
                fix = f"declare the libfabric in {site_copy.place} as an external with fabrics=cxi"
            yield subject.finding(kind, "error", message, fix)


def _serves(plugin: Node) -> str:
    return "rocm" if plugin.name == "aws-ofi-rccl" or plugin.has("rocm") else "cuda"


def _mpis(lock: Lock) -> list[Node]:
    edges = (edge for node in lock.nodes for edge in node.dependencies.items())
    providers = {key for key, virtuals in edges if "mpi" in virtuals}
    return [node for node in lock.nodes if node.name in MPIS or node.hash in providers]


def mpi_fabric(subject: Subject) -> Iterator[Finding]:
    """A lock does not say what an external is linked with, so only a built MPI is judged."""
    libfabrics = {node.hash for node in subject.lock.named("libfabric")}
    for node in _mpis(subject.lock) if subject.site.slingshot else ():
        if not node.external and not libfabrics & node.dependencies.keys():
            message = f"{node} is built without libfabric, so it will use TCP, not Slingshot"
            fix = f"use the site's {subject.site.mpi}, or build it on the site's libfabric"
            yield subject.finding("net-plugin-not-loaded", "error", message, fix)


def one_mpi(subject: Subject) -> Iterator[Finding]:
    # One system library can be in a lock under several hashes.
    mpis = {(node.name, node.prefix or node.hash): node for node in _mpis(subject.lock)}
    if len(mpis) > 1:
        found = ", ".join(f"{node} /{node.hash[:7]}" for node in mpis.values())
        fix = f"require {subject.site.mpi} for mpi, and set concretizer:unify:true"
        message = f"the lock has {len(mpis)} MPIs, and a process can load only one: {found}"
        yield subject.finding("mpi4py-wrong-mpi", "error", message, fix)


def gpu_transport(subject: Subject) -> Iterator[Finding]:
    switch = subject.site.variables.get("MPICH_GPU_SUPPORT_ENABLED")
    if switch is None or switch.value != "1" or not subject.lock.named("cray-mpich"):
        return
    for node in subject.lock.named("py-mpi4py", "py-horovod"):
        if not node.has("gtl") and "gtl" not in " ".join(
            node.values("ldflags") + node.values("ldlibs")
        ):
            message = f"{node} is not linked with GTL, so MPICH_GPU_SUPPORT_ENABLED=1 aborts it"
            fix = f"use hpcml's {node.name}, with cray-mpich declared +rocm or +cuda"
            # Upstream's recipe has no such variant, and a loaded Cray module may link it anyway.
            certain = "gtl" in node.variants
            yield subject.finding("gtl-not-linked", "error" if certain else "warning", message, fix)
