"""`hpcml site import`"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hpcml.checks import spack_config
from hpcml.generate import import_notes, site_file
from hpcml.model import blanks
from hpcml.model.errors import Problem, UserError
from hpcml.model.facts import Facts
from hpcml.model.findings import MOST_NAMED, Finding, Report
from hpcml.model.spack_config import facts, software
from hpcml.model.spack_config.facts import Chosen
from hpcml.model.spack_config.files import Files
from hpcml.model.spack_config.software import Configured


@dataclass(frozen=True)
class Imported:
    files: list[str]
    software: Configured
    chosen: Chosen
    findings: tuple[Finding, ...]

    @property
    def facts(self) -> Facts:
        return Facts(self.chosen.values, self.chosen.origins, self.findings)

    @property
    def draft(self) -> str:
        above = [
            f"A draft by `hpcml site import`, from {named(self.files)}.",
            f"Fill in each {blanks.MARK}. `hpcml site new` can add a probe, platforms and stacks.",
        ]
        below = import_notes.lines(self.software, self.chosen, self.chosen.values)
        return site_file.render(blanks.marked(self.chosen.values), above, below)


def read(paths: Sequence[Path]) -> Imported:
    files = Files(paths)
    found = software.read(files.scopes)
    chosen = facts.choose(found)
    findings = [*files.findings, *found.findings, *spack_config.findings(found, chosen)]
    if not chosen.values and not any(one.role for one in found.candidates):
        raise UserError(*_why_nothing(files.read or list(map(str, paths)), found, findings))
    return Imported(files.read, found, chosen, Report.of([], findings).findings)


def named(files: Sequence[str]) -> str:
    more = len(files) - MOST_NAMED
    return ", ".join(files[:MOST_NAMED]) + f" and {more} more" * (more > 0)


def _why_nothing(files: list[str], found: Configured, findings: list[Finding]) -> Iterator[Problem]:
    for one in findings:
        yield Problem(one.message, one.fix, one.subject)
    held = {
        "the externals": [one.name for one in found.candidates],
        "preferences for": [one.package for one in found.preferences],
        "the sections": found.other_sections,
    }
    parts = [f"{what} {', '.join(dict.fromkeys(names))}" for what, names in held.items() if names]
    cause = spack_config.NOTHING
    cause += f", only {'; '.join(parts)}" if parts else ", nor any section of Spack's"
    yield Problem(cause, spack_config.GIVE_MORE, named(files))
