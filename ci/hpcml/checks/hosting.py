"""Will an image run on a real site, alone and with the host's libraries bound in?"""

from collections.abc import Iterable, Iterator

from hpcml.checks import communication, frameworks, hardware
from hpcml.checks.subject import Subject
from hpcml.model import versions
from hpcml.model.config import Drivers
from hpcml.model.environment import Environment
from hpcml.model.findings import Finding
from hpcml.model.hosting import PMI, Design, Host
from hpcml.model.lock import Lock

#: Members of the MPICH ABI initiative (https://www.mpich.org/abi), by Spack's names.
MPICH_ABI = frozenset({"cray-mpich", "intel-oneapi-mpi", "mpich", "mvapich", "mvapich2"})
_RULES = (
    hardware.cpu_target,
    hardware.gpu_vendor,
    hardware.gpu_target,
    frameworks.old_gpus,
    hardware.gpu_driver,
    communication.network_plugin,
)


def findings(
    env: Environment, lock: Lock, host: Host, drivers: Drivers, designs: Iterable[str]
) -> Iterator[Finding]:
    subject = Subject(f"{env.name} on {host.name}", lock, host.name, host.site, drivers)
    # An image for the CPU leaves the GPUs unused on purpose.
    for rule in _RULES if env.site.gpu else _RULES[:1]:
        yield from rule(subject)
    for name in designs:
        if (design := host.hosting.offered[name]).libraries:
            yield from _host_libraries(env, subject, name, design)
        elif (pmi := PMI.get(env.site.mpi)) and host.hosting.pmi and pmi not in host.hosting.pmi:
            message = (
                f"the image's {env.site.mpi} needs srun --mpi={pmi}, and the site offers only "
                f"{', '.join(host.hosting.pmi)}, so each rank would run alone or abort"
            )
            fix = "use an image with another MPI, or correct `pmi` in the site's containers.yaml"
            yield subject.finding("mpi-launcher-mismatch", "error", message, fix)


def _host_libraries(
    env: Environment, subject: Subject, name: str, design: Design
) -> Iterator[Finding]:
    image, site = env.site, subject.site
    instead = "or use the design self-contained"
    if not versions.within(image.os.glibc, f"{site.os.glibc}:"):
        message = (
            f"the design {name} binds libraries that were built on glibc {site.os.glibc}, "
            f"and the image has {image.os.glibc}"
        )
        fix = f"give the image a base with glibc {site.os.glibc} or later, {instead}"
        yield subject.finding("host-library-too-new", "error", message, fix)
    if image.mpi != site.mpi and not {image.mpi, site.mpi} <= MPICH_ABI:
        message = f"the host's {site.mpi} cannot replace the image's {image.mpi}: their ABIs differ"
        fix = f"build the image with an MPI of the host's kind, {instead}"
        yield subject.finding("mpi4py-wrong-mpi", "error", message, fix)
    if any(folder.startswith("{libfabric}") for folder in design.libraries):
        hosts = site.externals["libfabric"].version
        for node in subject.lock.named("libfabric"):
            if versions.numbers(node.version)[:2] > versions.numbers(hosts)[:2]:
                message = (
                    f"the design {name} replaces {node} with the host's {hosts}, "
                    "which may lack symbols that the OFI plugin was linked with"
                )
                fix = f"build the image with libfabric {hosts}, or leave the host's out"
                yield subject.finding("net-plugin-not-loaded", "error", message, fix)
