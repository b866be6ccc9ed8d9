"""Asks the scan about the project's code on a run's behalf."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.records import Candidate
from ensembra.pipeline.risk.file_change import Change
from ensembra.scan.code import references
from ensembra.scan.index.index import Index
from ensembra.sections import Section


def index_of(run: Run) -> Index:
    return Index(run.project, run.state.settings["reports.folder"])


def requested_code(run: Run, wanted: list[str]) -> list[Section]:
    """Returns the files and symbols that a seat said it lacked."""
    from ensembra.scan.context import on_demand  # here, since few seats ask

    return on_demand.asked_for(index_of(run), wanted, run.state.settings["scan.budget"] // 2)


def locate_candidates(run: Run, candidates: list[Candidate]) -> None:
    """Marks each candidate for reuse with its `path:line`, if the project really defines it."""
    index = index_of(run)
    for candidate in candidates:
        definitions = references.definitions(index, candidate["symbol"], candidate["path"])
        candidate["found"] = definitions[0].place if definitions else None


def callers(run: Run, names: list[str]) -> dict[str, list[str]]:
    """Returns, for each function's name, the `path:line` of every use of it outside tests."""
    index = index_of(run)
    return {name: [use.place for use in references.uses(index, name)] for name in names}


def code_around(run: Run, changes: list[Change]) -> list[Section]:
    """Returns what auditors need beside a diff. The changes must be redacted already."""
    from ensembra.scan.context import for_diff  # here, since only the audit needs it

    settings = run.state.settings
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
    return for_diff.sections(index_of(run), texts, settings["scan.budget"], with_reusable)
