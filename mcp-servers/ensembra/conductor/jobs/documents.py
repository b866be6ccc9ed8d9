"""Phase 4: has the documents written."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.pipeline.model.facts import WriteFacts
from ensembra.scribe.documents import files, write
from ensembra.store.config.declarations import SETTINGS


def write_documents(run: Run, cancel: Cancel) -> WriteFacts:
    """Writes the run's documents. A run that never had a team leaves only its journal."""
    if not run.state.has_team:
        return {"documents": []}
    return {"documents": write.write(run.project, run.state, _choose_folder(run))}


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
