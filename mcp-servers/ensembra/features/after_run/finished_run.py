"""A run that has edited the project and ended, and what undo and publish both need of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import housekeeping
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import surroundings
from ensembra.evidence.writing.staging import Rows
from ensembra.features import find_run
from ensembra.pipeline import result
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.files import Lock
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.text import capped, one_line

_LOCK_FILE = "aftermath.lock"  # every release must take the same one
_MOST_LISTED = 40


class FinishedRun(NamedTuple):
    run: Run
    result: result.Result

    @property
    def start(self) -> Tree:
        """Returns the tree that the run's change is measured against."""
        assert self.result.before is not None  # no run comes to Execute without one
        return self.result.before

    @property
    def found(self) -> Tree:
        """Returns the files as they were before the run edited them."""
        return self.run.state.facts["prepare"].get("found", self.start)

    @property
    def audited(self) -> Tree:
        """Returns the tree that a passed run's auditors saw."""
        assert self.result.after is not None  # no run passes unmeasured
        return self.result.after

    @property
    def has_a_commit(self) -> bool:
        """Returns whether the run was ever published. An undo leaves that commit."""
        events = self.run.state.events
        return any(event["kind"] == "noted" and event["topic"] == "publish" for event in events)

    @property
    def has_left_nothing(self) -> bool:
        """Returns whether the run was undone before any commit, or cancelled before any edit."""
        state = self.run.state
        if state.fate_of_edits == "undone":
            return not self.has_a_commit
        is_stopped = self.result.outcome is Signal.CANCELLED and "stop" in state.facts
        return is_stopped and state.facts["stop"]["tree"] == self.found


def load(project: Project, name: str) -> FinishedRun:
    """Returns the named run, or else the last that reached Execute. No run may be editing now."""
    run = Run(find_run.to_undo_or_publish(project, name), hosted=False)
    state = run.state
    edit_lock.require_free(project)
    if not state.last(Stage.EXECUTE):
        raise EnsembraError(
            "run-edited-nothing",
            f"Run {state.id} edited nothing. `ensembra status` lists the others.",
        )
    left_behind = result.of(state)
    if left_behind is None or state.stage is not Stage.DONE:
        raise EnsembraError(
            "run-not-ended",
            f"Run {state.id} has not ended. Finish or cancel it with /ensembra:resume (ensembra "
            "resume), or name another run. Work that was only reviewed is committed with git.",
        )
    if state.id in housekeeping.expired_runs(project):
        raise EnsembraError(
            "snapshots-expired",
            f"Run {state.id} is over {housekeeping.DAYS_KEPT} days old, and its snapshots have "
            f"been cleared away. Use git; `ensembra show {state.id}` still has its report.",
        )
    return FinishedRun(run, left_behind)


def amended(finished: FinishedRun) -> list[FinishedRun]:
    """Returns the runs that this one amends, oldest first, unless they were undone."""
    project = finished.run.project
    earlier = [load(project, each["run"]) for each in result.amended(finished.run.state)]
    return [each for each in earlier if each.run.state.fate_of_edits != "undone"]


def as_one_change(runs: Sequence[FinishedRun]) -> FinishedRun:
    """Returns the last run, as if it had begun with each file as the first to change it did."""
    last = runs[-1]
    trees = Snapshots(last.run.project)
    start = last.start
    for each in reversed(runs[:-1]):
        changed = trees.changed(each.start, each.audited)
        start = trees.store_edited(start, trees.entries(each.start, changed))
    return FinishedRun(last.run, last.result._replace(before=start))


def staged_before(runs: Sequence[FinishedRun]) -> Rows:
    """Returns the index's earlier rows for what the runs staged, unless HEAD has moved since."""
    project = runs[-1].run.project
    history = History(project.root)
    states = [each.run.state for each in runs]
    here = [state.id for state in states if _first_head(state) == history.commit()]
    return surroundings.staged_before(project, history, here)


def _first_head(state: State) -> str | None:
    """Returns HEAD as it was when the index was copied. Taking a run up moves its own `head` on."""
    prepared = [visit.facts["prepare"] for visit in state.visits if "prepare" in visit.facts]
    return prepared[-1]["head"]


def one_at_a_time(project: Project) -> Lock:
    """Returns the lock that an undo or a publish holds while it writes."""
    return Lock(project.private(_LOCK_FILE))


def listed(rows: Sequence[str]) -> list[str]:
    """Returns indented lines for a preview. A file's name cannot add a line of its own."""
    shown = capped(rows, _MOST_LISTED, "; --json on the command line lists all")
    return [f"  {one_line(row)}" for row in shown]
