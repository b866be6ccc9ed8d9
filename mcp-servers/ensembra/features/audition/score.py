"""Marks a review of one case, and adds marks up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, Literal, NamedTuple, TypedDict

from ensembra.features.audition.cases import Case
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.records import Finding

Outcome = Literal["passed", "blocked", "unreviewed"]
PASSED: Final = "passed"
BLOCKED: Final = "blocked"
UNREVIEWED: Final = "unreviewed"


class Mark(NamedTuple):
    case: Case
    outcome: Outcome
    caught: bool = False  # blocked, with a located high or critical finding at the defect

    @property
    def right(self) -> bool:
        return self.caught if self.case.seeded else self.outcome == PASSED


class Tally(TypedDict):
    seeded: int
    caught: int  # of the seeded cases
    clean: int
    false_blocks: int  # of the clean cases
    unreviewed: int  # of both


def of_run(case: Case, outcome: Outcome, found: Iterable[Finding]) -> Mark:
    """Returns the mark for a review that ended so, with these findings."""
    blocking = filter(findings.blocks, found)
    caught = outcome == BLOCKED and any(_is_at_defect(case, finding) for finding in blocking)
    return Mark(case, outcome, caught)


def of_findings(case: Case, found: list[Finding]) -> Mark:
    """Returns the mark for one auditor alone, under the pipeline's rule for what blocks."""
    return of_run(case, BLOCKED if any(map(findings.blocks, found)) else PASSED, found)


def _is_at_defect(case: Case, finding: Finding) -> bool:
    if finding.get("removed"):
        gone = case.removed.get(finding["path"], [])
        return any(_quotes_line(finding, line) for line in gone)
    first = finding["line"]
    quoted = range(first, first + len(finding["quote"].strip().splitlines()))
    return any(line in quoted for line in case.places.get(finding["path"], []))


def _quotes_line(finding: Finding, line: str) -> bool:
    """Says whether the pipeline would take a quote of this line for the same finding."""
    at_line = finding.copy()
    at_line["quote"] = line
    return findings.adds_nothing(finding, at_line)


def tally(marks: list[Mark]) -> Tally:
    seeded = [mark for mark in marks if mark.case.seeded]
    clean = [mark for mark in marks if not mark.case.seeded]
    return {
        "seeded": len(seeded),
        "caught": sum(mark.caught for mark in seeded),
        "clean": len(clean),
        "false_blocks": sum(mark.outcome == BLOCKED for mark in clean),
        "unreviewed": sum(mark.outcome == UNREVIEWED for mark in marks),
    }
