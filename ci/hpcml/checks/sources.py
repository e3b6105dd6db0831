"""The rule that every source is pinned, so that the lock builds the same code on any day."""

import re
from collections.abc import Iterator

from hpcml.checks.subject import Subject
from hpcml.model.findings import Finding
from hpcml.model.lock import Node

KIND = "unpinned-source"
_COMMIT = re.compile(r"(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])")


def pinned_sources(subject: Subject) -> Iterator[Finding]:
    recorded = subject.sources or {}
    for node in subject.lock.nodes:
        if node.external:
            continue
        reason = _floats(node)
        if reason is None and recorded.get(node.name) == "":
            reason = "has no checksum or commit in its recipe"
        if reason:
            fix = "use a release that has a checksum, or add commit=<40 hex digits> to its spec"
            yield subject.finding(KIND, "error", f"{node} {reason}", fix)
    if subject.sources is None:
        message = "the checksums of releases were not checked: they are in recipes, not in the lock"
        yield subject.finding(
            KIND, "note", message, "run `spack audit packages` where it was solved"
        )


def _floats(node: Node) -> str | None:
    if "dev_path" in node.variants:
        return "is built from a working folder"
    if _COMMIT.search(" ".join([node.version, *node.values("commit")])):
        return None
    if node.version.startswith("git.") or not re.search(r"\d", node.version):
        return "follows a branch or tag, with no commit"
    if re.search(r"\b(develop|main|master|head|trunk|nightly)\b|\.x$", node.version):
        return "follows a branch, with no commit"
    return None
