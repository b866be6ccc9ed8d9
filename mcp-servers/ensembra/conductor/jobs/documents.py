"""Phase 4: has the documents written."""

from __future__ import annotations

from contextlib import suppress

from ensembra.cancel import Cancel
from ensembra.conductor.calls import agent_usage
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.pipeline.model.facts import WriteFacts
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scribe.documents import files, task_report, write
from ensembra.store.config.declarations import SETTINGS


def write_documents(run: Run, cancel: Cancel) -> WriteFacts:
    """Writes the run's documents, if it is to have any. `ensembra show` has every run's report."""
    agent_usage.catch_up(run)
    if not _has_documents(run.state):
        return {"documents": []}
    return {"documents": write.write(run.project, run.state, _choose_folder(run))}


def record_late_usage(run: Run) -> None:
    """Journals what sub-agents have used since their answers, and corrects a report just written.

    A report that has been published or undone is history, and stays as it is.
    """
    with run.changed:
        is_new = agent_usage.record_usage(run)
        if is_new and run.state.stage is Stage.DONE and not run.state.fate_of_edits:
            with suppress(EnsembraError, OSError):  # the journal has the figures all the same
                write.refresh_report(run.project, run.state)


def _has_documents(state: State) -> bool:
    is_only_planning = state.options.get("in_plan_mode") and not state.last(Stage.EXECUTE)
    if not state.has_team or is_only_planning or "turn" in state.options:
        return False
    if state.mode.hands_over:  # most of a handover comes from code
        return True
    was_answered = any(visit.answers for visit in state.visits if visit.stage is not Stage.TRIAGE)
    # A report from an earlier ending must not be left to say something else.
    return was_answered or state.outcome == Signal.FAILED or bool(task_report.last_path(state))


def _choose_folder(run: Run) -> str:
    """Returns the folder for documents, or notes that the default had to stand in for it.

    Settings are fixed when a run starts, so a folder that cannot be used must not hold it up.
    """
    chosen = str(run.state.settings["reports.folder"])
    default = str(SETTINGS["reports.folder"].default)
    try:
        files.path_in_project(run.project, f"{chosen}/reports")
    except EnsembraError as error:
        if chosen != default:
            run.note("reports", f"The documents are in {default}: {error}")
        return default
    return chosen
