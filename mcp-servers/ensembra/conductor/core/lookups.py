"""Asks the scan about the project's code on a run's behalf."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.pipeline.model.records import Candidate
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
