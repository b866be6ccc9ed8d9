"""What the code has to say about a change: to the auditors, and in the headline."""

from __future__ import annotations

from ensembra.evidence.diffs.readable import NOT_UTF8
from ensembra.pipeline.model.facts import Drift, LeftOut
from ensembra.pipeline.risk import drift
from ensembra.pipeline.risk.file_change import Change
from ensembra.sections import Section
from ensembra.text import capped, some

MAX_ROWS = 40
_MOST_NAMED = 3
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


def caveats(shown: list[Change], ignored_source: list[str]) -> list[str]:
    """Returns each limit of the diff, in the few words that the headline has room for."""
    present = [change for change in shown if change.status != "deleted"]
    limits = {
        "content not shown": [change.path for change in present if change.withheld],
        "summarised": [change.path for change in shown if change.summarised],
        "not UTF-8": [change.path for change in present if NOT_UTF8 in change.remarks],
        "audited although git ignores it": ignored_source,
    }
    return [f"{limit}: {some(paths, _MOST_NAMED)}" for limit, paths in limits.items() if paths]


def unaudited(left_out: list[LeftOut]) -> list[str]:
    """Returns, for the headline, what has changed and is not the run's work."""
    by_reason: dict[str, list[str]] = {}
    for each in left_out:
        by_reason.setdefault(each["why"], []).append(each["path"])
    return [f"left out ({why}): {some(paths, _MOST_NAMED)}" for why, paths in by_reason.items()]
