"""Which run edited the project, and which of the changes in it are that run's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.table import Stage
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.store.runs.ids import run_ids, whole_id
from ensembra.store.runs.journal import Journal
from ensembra.text import one_line

RECENT, SHOWN = 200, 40


def ended(project: Project, name: str) -> Run:
    """The named run, or else the last that reached Execute. No run may be editing now."""
    run = Run(Journal(project, whole_id(project, name)) if name else _last(project), hosted=False)
    edit_lock.require_free(project)
    if not run.state.last(Stage.EXECUTE):
        raise EnsembraError(
            f"Run {run.state.id} edited nothing. `ensembra status` lists the others."
        )
    if run.state.stage is not Stage.DONE:
        raise EnsembraError(
            f"Run {run.state.id} has not ended. Finish or cancel it with /ensembra:resume."
        )
    return run


def _last(project: Project) -> Journal:
    found = []
    for name in run_ids(project)[:RECENT]:
        with suppress(EnsembraError):
            journal = Journal(project, name)
            execute = journal.state.last(Stage.EXECUTE)
            if journal.genuine and execute:
                found.append((execute.at, journal))
    if not found:
        raise EnsembraError(
            "No run of yours has edited this project. `ensembra status` lists the runs."
        )
    # Not the journal written last: undoing an older run writes to it, and a repeat must not move on to another.
    return max(found, key=lambda pair: pair[0])[1]


def start_tree(run: Run) -> str:
    """The tree that the run's change is measured against."""
    facts = run.state.facts
    return str(facts.get("measure", {}).get("before") or facts["prepare"]["tree"])


def uncovered(trees: Snapshots, tree: str, before: dict[str, Entry]) -> set[str]:
    """Files that only look new: `tree` ignored them, so they may have been there all along."""
    new = [path for path, entry in before.items() if entry is None]
    rules = trees.entries(tree, rule_files(new, ".gitignore") if new else ())
    return ignored_by(new, rules).intersection(new) if any(rules.values()) else set()


def listed(rows: Sequence[str]) -> list[str]:
    """Indented lines for a preview. A file's name cannot add a line of its own."""
    more = [f"…and {len(rows) - SHOWN:,} more; --json on the command line lists all"] * (
        len(rows) > SHOWN
    )
    return [f"  {one_line(row)}" for row in [*rows[:SHOWN], *more]]
