"""Finds the run that a command is about. A name is a run's id, or the end of one.

Without a name, "the last run" depends on what the command is for:

- `resume` wants the run that most needs the user, however many have ended since.
- `undo` and `publish` want the run whose edits came last, and pass over reviews and the like.
- `show` wants the newest task, even one that is damaged or that somebody else wrote.
"""

from __future__ import annotations

from contextlib import suppress

from ensembra.errors import EnsembraError
from ensembra.git import other_worktrees
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.project import Project
from ensembra.store.runs import backup, edit_lock
from ensembra.store.runs.ids import run_ids, whole_id
from ensembra.store.runs.journal import Journal, recent_states

# How many of the newest runs are looked through.
_SEARCHED_TO_RESUME = 100
_SEARCHED_FOR_EDITS = 200


def project_with(project: Project, name: str) -> Project:
    """Returns the checkout that has the named run: this one, or another of the same repository."""
    for checkout in (project, *map(Project, other_worktrees(project.root))):
        with suppress(EnsembraError):  # such as a `.claude` that leads outside
            if any(run.endswith(name.lower()) for run in run_ids(checkout)):
                return checkout
    return project


def comes_first(elsewhere: Project, run: str, here: Project) -> bool:
    """Returns whether a call that names no run means this one, from another checkout."""
    backup.restore(elsewhere)
    try:
        return Journal(elsewhere, run).state.stage is not Stage.DONE or not run_ids(here)
    except EnsembraError:  # its worktree has been removed
        return False


def _id_here(project: Project, name: str) -> str:
    """Returns the named run's id, for a command that changes the files of this checkout."""
    checkout = project_with(project, name)
    if checkout is not project:
        raise EnsembraError(
            "run-in-other-worktree",
            f"Run {whole_id(checkout, name)} belongs to {checkout.root}. Give the command there.",
        )
    return whole_id(project, name)


def to_resume(project: Project, name: str) -> str:
    """Returns the id of the run to go on with, and first restores any that Execute deleted.

    It is the first of: the one that is editing, the newest if it was halted, the newest that can
    go on, and the newest.
    """
    from ensembra.pipeline import flow  # here, since the other two need none of the rules

    backup.restore(project)
    if name:
        return _id_here(project, name)
    recent = list(recent_states(project, _SEARCHED_TO_RESUME))
    if not recent:
        raise _no_runs()
    editing = list(filter(edit_lock.holds_tree, recent))
    just_halted = [state for state in recent[:1] if state.outcome == Signal.HALTED]
    can_go_on = [each for each in recent if each.stage is not Stage.DONE or flow.resumption(each)]
    return (editing or just_halted or can_go_on or recent)[0].id


def to_undo_or_publish(project: Project, name: str) -> Journal:
    """Returns the named run, or else the user's own run that was last at Execute.

    That need not be the journal that was written last: undoing an older run writes to it, and a
    repeat must not move on to another.
    """
    if name:
        return Journal(project, _id_here(project, name))
    executed_at: dict[Journal, float] = {}
    for run in run_ids(project)[:_SEARCHED_FOR_EDITS]:
        with suppress(EnsembraError):
            journal = Journal(project, run)
            execute = journal.state.last(Stage.EXECUTE)
            if journal.genuine and execute:
                events = journal.state.events
                taken_up = [each["at"] for each in events if each["kind"] == "taken_up"]
                executed_at[journal] = max([execute.at, *taken_up])
    if not executed_at:
        raise EnsembraError(
            "no-editing-runs",
            "No run of yours has edited this project. `ensembra status` lists the runs.",
        )
    return max(executed_at, key=lambda journal: executed_at[journal])


def to_show(project: Project, name: str) -> Journal:
    """Returns the named run, or else the newest that is not a question to one role.

    A damaged journal is an error here: an older run's findings must not pass for the latest.
    """
    if name:
        checkout = project_with(project, name)
        return Journal(checkout, whole_id(checkout, name))
    for run in run_ids(project):
        journal = Journal(project, run)
        if not journal.genuine or journal.state.mode.has_preset:
            return journal
    raise _no_runs()


def _no_runs() -> EnsembraError:
    return EnsembraError(
        "no-runs",
        "There is no run in this project yet. Start one with /ensembra:run or ensembra run.",
    )
