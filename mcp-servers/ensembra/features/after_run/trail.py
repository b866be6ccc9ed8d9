"""Follows what changed from each snapshot of a run to the next, and whose work that was."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import by_products
from ensembra.conductor.measure.not_work import planned_files
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import surroundings
from ensembra.features.after_run import ignored_files
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.risk.path_roles import is_cache, is_log, is_sandbox_placeholder, is_source

# Why a change may not be the run's work.
EDITED = "edited since"
UNPLANNED = "not in the plan, and may be yours; --all takes it too"


class Trail(NamedTuple):
    """What changed while a run was editing."""

    last_tree: Tree
    paths: list[str]
    doubts: dict[str, str]  # by path, why the change may not be the run's work


def _by_products(run: Run, previous: Tree, tree: Tree) -> set[str]:
    """Returns what tools wrote by themselves, in the tree that an earlier release's cancel took."""
    trees = Snapshots(run.project)
    statuses = trees.statuses(previous, tree)
    found = {path for path in by_products.known(run) if not is_source(path)}
    found.update(path for path in statuses if is_cache(path) or is_log(path))
    dotfiles = [path for path in statuses if statuses[path] == "A" and is_sandbox_placeholder(path)]
    found.update(
        path for path, entry in trees.entries(tree, dotfiles).items() if entry and not entry[1]
    )
    planned = planned_files(run)
    return {path for path in found if path not in planned}


def follow(finished: FinishedRun, trees: Snapshots, unplanned_too: bool) -> Trail:
    """Returns what changed between each snapshot of the run and the next."""
    state = finished.run.state
    visits = state.all(Stage.EXECUTE, Stage.MEASURE)
    seen = [visit for visit in visits if "measure" in visit.facts or "stop" in visit.facts]
    if not seen:
        raise EnsembraError(
            "edits-not-recorded",
            f"Run {state.id} ended with no record of its edits. Use git to put them back.",
        )
    planned = planned_files(finished.run)
    paths: set[str] = set()
    doubts: dict[str, str] = {}
    tree = finished.start
    for visit in seen:
        was_measured = "measure" in visit.facts
        previous = tree
        tree = visit.facts["measure"]["tree"] if was_measured else visit.facts["stop"]["tree"]
        changed = trees.changed(previous, tree)
        changed = ignored_files.without_others_folders(finished.run.project.root, changed)
        if not was_measured and surroundings.load(finished.run.project, state.id) is None:
            by_tools = _by_products(finished.run, previous, tree)
            changed = [path for path in changed if path not in by_tools]
        if visit.stage is Stage.MEASURE and visit.via is not Signal.NEXT:
            # These changed during an audit or before a resume, when the run was not editing.
            doubts.update(dict.fromkeys(changed, EDITED))
            continue
        if not was_measured and not unplanned_too:
            # A run may lie at Execute for days before it is cancelled, while the user works on.
            for path in changed:
                if path not in paths and path not in planned:
                    doubts[path] = UNPLANNED
        paths.update(changed)
    return Trail(tree, sorted(paths), {path: why for path, why in doubts.items() if path in paths})
