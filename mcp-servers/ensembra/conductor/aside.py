"""Sets an open run aside, and takes it up again without the work that was done meanwhile."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import parallel, plan_file
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.pipeline import result
from ensembra.pipeline.model.events import TakenUp
from ensembra.pipeline.model.facts import PrepareFacts, Tree
from ensembra.store.runs import edit_lock


def set_aside(run: Run) -> None:
    """Stops the run where it is, and frees the working tree for another. Its edits stay."""
    state = run.state
    if state.aside:
        return
    if state.ending or not edit_lock.holds_tree(state):
        raise EnsembraError(
            "cannot-set-aside", f"Run {state.id} does not hold the project, so another can start."
        )
    if parallel.are_out(run):
        raise EnsembraError(
            "cannot-set-aside", f"Run {state.id} has workers. Finish it, or cancel it."
        )
    run.record({"kind": "set_aside", "tree": Snapshots(run.project).snapshot()})


def take_up(run: Run) -> None:
    """Moves the run's starting point past whatever has changed since it was set aside."""
    state = run.state
    if state.aside is None:
        return
    event: TakenUp = {"kind": "taken_up", "prepare": None}
    if "prepare" in state.facts:
        event["prepare"] = _moved_on(run, state.facts["prepare"], state.aside)
    run.record(event)


def take_up_to_cancel(run: Run) -> None:
    """Takes the run up, so that undo spares what was done meanwhile, if anything can be undone."""
    try:
        take_up(run)
    except EnsembraError as error:
        if error.code != "missing-snapshots":
            raise
        run.record({"kind": "taken_up", "prepare": None})


def _moved_on(run: Run, start: PrepareFacts, aside: Tree) -> PrepareFacts:
    trees = Snapshots(run.project)
    now = trees.snapshot()
    tree, tangled = _with_the_change(trees, start["tree"], aside, now)
    found, tangled_for_undo = _with_the_change(trees, result.as_found(start), aside, now)
    return {
        **start,
        "tree": plan_file.with_audited_files(run, tree),
        "found": found,
        "tangled": sorted({*start.get("tangled", ()), *tangled, *tangled_for_undo}),
        "head": History(run.project.root).commit(),
    }


def _with_the_change(trees: Snapshots, tree: Tree, old: Tree, new: Tree) -> tuple[Tree, list[str]]:
    """Returns the tree with the change from `old` to `new`, and the files that conflict."""
    paths = trees.changed(old, new)
    before = trees.entries(old, paths)
    after = trees.entries(new, paths)
    entries = trees.entries(tree, paths)
    tangled = []
    for path in paths:
        try:
            entries[path] = merged(before[path], entries[path], after[path])
        except Conflict:  # then the other work's lines are audited too
            tangled.append(path)
    return trees.store_edited(tree, entries), tangled
