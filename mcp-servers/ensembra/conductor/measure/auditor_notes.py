"""What the code has to say about a change: to the auditors, and in the headline."""

from __future__ import annotations

from functools import cached_property

from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import reviewed_change
from ensembra.evidence.diffs.readable import NOT_UTF8
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.facts import Drift, LeftOut
from ensembra.pipeline.risk import drift, parameters
from ensembra.pipeline.risk.file_change import Change
from ensembra.scan.code import references
from ensembra.scan.index.index import Index
from ensembra.sections import Section
from ensembra.text import capped, some

MAX_ROWS = 40
_MOST_NAMED = 3
_DRIFT = {
    "unplanned": "was changed, and is not in the plan",
    "untouched": "is in the plan, and was not changed",
}


class Surroundings:
    """The code around a change, as it is in the tree that is audited."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._versions = reviewed_change.unlike_working_files(run)

    @cached_property
    def _index(self) -> Index:
        if not self._versions:
            return lookups.index_of(self._run)
        from ensembra.scan.context.other_tree import IndexOfTree  # here, since few audits need it

        reports = self._run.state.settings["reports.folder"]
        return IndexOfTree(self._run.project, reports, self._versions)

    def calls(self, changes: list[Change], name: str) -> list[str]:
        """Returns the `path:line` of each likely call of a changed function, outside tests."""
        places = [use.place for use in references.uses(self._index, name)]
        return parameters.calls(changes, name, places, self._index.text)

    def code(self, changes: list[Change]) -> list[Section]:
        """Returns what auditors need beside a diff. The changes must be redacted already."""
        from ensembra.scan.context import for_diff  # here, since only the audit needs it

        settings = self._run.state.settings
        texts: list[for_diff.ChangeText] = [
            {
                "path": change.path,
                "text": "\n".join(change.new) + "\n",
                "added": change.added,
                "removed": change.removed_text,
                "deleted_after": [hunk.new.start for hunk in change.hunks if not hunk.new],
            }
            for change in changes
            if change.new or change.old
        ]
        with_reusable = bool(reuse.devices(settings))
        return for_diff.sections(self._index, texts, settings["scan.budget"], with_reusable)

    def warnings(self) -> list[Section]:
        """Returns a note for seats that open files themselves, and so get the working files."""
        title = "Files that on disk are not as reviewed, so go by this brief for them"
        return [_rows(title, sorted(self._versions))] if self._versions else []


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
