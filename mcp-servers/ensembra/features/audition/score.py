"""Marks a review of one case, and adds marks up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ensembra.features.audition.cases import Case
from ensembra.json_schema import Json
from ensembra.pipeline.audit import findings

PASSED, BLOCKED, UNREVIEWED = "passed", "blocked", "unreviewed"


class Mark(NamedTuple):
    case: Case
    outcome: str
    caught: bool = False  # blocked, with a located high or critical finding at the defect

    @property
    def right(self) -> bool:
        return self.caught if self.case.seeded else self.outcome == PASSED


def at_defect(case: Case, finding: Json) -> bool:
    quoted = finding["quote"].strip().splitlines()
    if finding.get("removed"):
        gone = ({**finding, "quote": line} for line in case.removed.get(finding["path"], ()))
        return any(findings.adds_nothing(finding, line) for line in gone)
    return any(
        0 <= line - finding["line"] < len(quoted) for line in case.places.get(finding["path"], ())
    )


def marked(case: Case, outcome: str, found: Iterable[Json]) -> Mark:
    return Mark(
        case,
        outcome,
        outcome == BLOCKED and any(findings.blocks(f) and at_defect(case, f) for f in found),
    )


def of_answer(case: Case, answer: Json) -> Mark:
    """One auditor alone, under the pipeline's rule: only a located high or critical finding blocks."""
    return marked(
        case,
        BLOCKED if any(map(findings.blocks, answer["findings"])) else PASSED,
        answer["findings"],
    )


def tally(marks: list[Mark]) -> dict[str, int]:
    seeded = [mark for mark in marks if mark.case.seeded]
    return {
        "seeded": len(seeded),
        "caught": sum(mark.caught for mark in seeded),
        "clean": len(marks) - len(seeded),
        "false_blocks": sum(mark.outcome == BLOCKED for mark in marks if not mark.case.seeded),
        "unreviewed": sum(mark.outcome == UNREVIEWED for mark in marks),
    }
