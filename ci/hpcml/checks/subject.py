"""What a rule is given: a lock, and the site that it should run on."""

from collections.abc import Iterable
from dataclasses import dataclass

from hpcml.model.config import Drivers
from hpcml.model.findings import Finding, Severity
from hpcml.model.lock import Lock, Node
from hpcml.model.site import Site


@dataclass(frozen=True)
class Subject:
    name: str
    lock: Lock
    site_name: str
    site: Site
    drivers: Drivers
    #: Package to checksum or commit, as recorded at the solve. Unknown for someone else's lock.
    sources: dict[str, str] | None = None

    def finding(self, kind: str, severity: Severity, message: str, fix: str) -> Finding:
        return Finding(kind, severity, self.name, message, fix)


def some(nodes: Iterable[Node]) -> str:
    """The first few packages by name, and how many more there are."""
    names = list(dict.fromkeys(map(str, nodes)))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
