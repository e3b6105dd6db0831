"""Does a lock fit a site? All the rules, in the order in which their findings are shown."""

from collections.abc import Iterator

from hpcml.checks import communication, frameworks, hardware, sources
from hpcml.checks.subject import Subject
from hpcml.model.findings import Finding

RULES = (
    hardware.cpu_target,
    hardware.gpu_vendor,
    hardware.gpu_target,
    frameworks.old_gpus,
    hardware.gpu_driver,
    hardware.operating_system,
    communication.collective_library,
    frameworks.gpu_operations,
    frameworks.one_collective_library,
    communication.network_plugin,
    communication.mpi_fabric,
    communication.one_mpi,
    communication.gpu_transport,
    sources.pinned_sources,
)


def findings(subject: Subject) -> Iterator[Finding]:
    for rule in RULES:
        yield from rule(subject)
