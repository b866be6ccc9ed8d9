"""What the code has to say about a change: to the auditors, and in the headline."""

from __future__ import annotations

from ensembra.conductor.measure.subject import Subject
from ensembra.pipeline.model.facts import Drift
from ensembra.pipeline.risk import drift
from ensembra.pipeline.risk.file_change import Change
from ensembra.sections import Section
from ensembra.text import capped, some

MAX_ROWS = 40
_DRIFT = {
    "unplanned": "was changed, and is not in the plan",
    "untouched": "is in the plan, and was not changed",
}


def notes(
    changes: list[Change],
    check_commands: list[str],
    drifts: list[Drift],
    risks: list[str],
    caveats: list[str],
) -> list[Section]:
    """Returns what should make an auditor look twice."""
    departures = [f"{each['grade']}: {each['path']} {_DRIFT[each['kind']]}" for each in drifts]
    return [
        _rows("Removed or weakened tests", drift.weakened_tests(changes)),
        _rows("Edited check configuration", drift.check_configuration(changes, check_commands)),
        _rows("Drift from the plan", departures),
        _rows("Risk", risks),
        _rows("Limits of this evidence", caveats),
    ]


def _rows(title: str, rows: list[str]) -> Section:
    return Section(title, "\n".join(capped(rows, MAX_ROWS)))


def caveats(subject: Subject, changes: list[Change]) -> list[str]:
    """Returns each limit of the diff, in the few words that the headline has room for."""
    unshown = [change.path for change in changes if change.withheld and change.status != "deleted"]
    said = [f"content not shown: {some(unshown, 3)}"] if unshown else []
    return said + subject.caveats
