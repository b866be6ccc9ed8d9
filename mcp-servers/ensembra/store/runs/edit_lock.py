"""A working tree has one editing run at a time."""

from __future__ import annotations

from ensembra.errors import EnsembraError
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.store.files import Lock, read_object, write_object
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal

# Until its scan has worked, a run holds nothing, so one that could not even start blocks no other.
_HOLDING_NOTHING = (Stage.SETUP, Stage.TRIAGE, Stage.GATHER, Stage.DONE)


def holds_tree(state: State) -> bool:
    """Returns whether the run may still edit, so that no other editing run may start."""
    return state.mode.edits and state.stage not in _HOLDING_NOTHING and not state.aside


def require_free(project: Project, run: str = "") -> None:
    """Raises if a run other than this one holds the working tree."""
    holder = read_object(project.private("editing.json")).get("run", run)
    try:
        journal = Journal(project, holder)
    except EnsembraError:  # its journal is gone or damaged, so it can never go on
        return
    if holder != run and journal.genuine and holds_tree(journal.state):
        raise EnsembraError(
            "another-run-editing",
            f"Run {holder} is still editing this project. Finish it with /ensembra:resume "
            "(ensembra resume), set it aside with /ensembra:resume aside (ensembra resume "
            "--aside), or end it with /ensembra:resume cancel (ensembra resume --cancel).",
        )


def take(project: Project, run: str) -> None:
    """Records this run as the one that holds the working tree, or raises if another does."""
    with Lock(project.private("editing.lock")):
        require_free(project, run)
        write_object(project.private("editing.json"), {"run": run})
