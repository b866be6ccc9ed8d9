"""Phase 4: has the documents written."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.scribe.documents import files
from ensembra.scribe.documents import write as documents
from ensembra.store.config.declarations import SETTINGS


def write(run: Run, cancel: Cancel) -> Json:
    """A question to one role, or a request that never got a team, leaves only its journal."""
    return {
        "documents": documents.write(run.project, run.state, folder(run))
        if run.state.preset
        else []
    }


def folder(run: Run) -> str:
    """Settings are fixed when a run starts, so a folder that cannot be used must not hold the run up."""
    chosen, default = (
        str(run.state.settings["reports.folder"]),
        str(SETTINGS["reports.folder"].default),
    )
    try:
        files.located(run.project, f"{chosen}/reports")
    except EnsembraError as error:
        if chosen != default:
            run.note("reports", f"The documents are in {default}: {error}")
        return default
    return chosen
