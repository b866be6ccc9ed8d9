"""Works out which permissions an undo gives back, since no snapshot holds them."""

from __future__ import annotations

import os

from ensembra.conductor.measure.not_work import planned_files
from ensembra.evidence.repo.paths import folders_above, is_behind_symlink
from ensembra.evidence.repo.plumbing import tree_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.surroundings import Surroundings, permissions_in, permissions_of
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.features.after_run.trail import Trail


def sole_changes(
    finished: FinishedRun, around: Surroundings, trail: Trail, unplanned_too: bool
) -> list[Swap]:
    """Returns a swap for each file of which the run changed only who may read or write it."""
    run = finished.run
    before, after = around
    trees = Snapshots(run.project)
    named = {*before["permissions"], *after["permissions"]}
    if before["usual"] != after["usual"]:  # as after `chmod -R`, when neither survey names a file
        named.update(tree_files(trees.git, finished.start))
    named.difference_update(trail.paths)
    if "stop" in run.state.facts and not unplanned_too:
        named = named & planned_files(run)
    changed = [
        path for path in named if permissions_in(before, path) != permissions_in(after, path)
    ]
    now = permissions_of(run.project.root, changed)
    as_left = sorted(path for path in now if now[path] == permissions_in(after, path))
    entries = trees.entries(finished.found, as_left)
    return [
        Swap(path, entry, entry)
        for path, entry in entries.items()
        if entry and restore.read(run.project.root, path) == entry
    ]


def of_files(root: str, around: Surroundings, swaps: list[Swap]) -> dict[str, int]:
    """Returns the permissions from before the run, but for a file whose own were set since."""
    paths = [swap.path for swap in swaps if swap.wanted]
    now = permissions_of(root, (swap.path for swap in swaps if swap.wanted and swap.now))
    wanted = {
        path: permissions_in(around.before, path)
        for path in paths
        if path not in now or now[path] == permissions_in(around.after, path)
    }
    known = around.before["permissions"]
    folders = {folder for swap in swaps for folder in folders_above(swap.path)}
    return {**wanted, **{folder: known[folder] for folder in folders if folder in known}}


def of_folders(finished: FinishedRun, around: Surroundings, unplanned_too: bool) -> dict[str, int]:
    """Returns the earlier permissions of each folder that still has those that the run gave it."""
    run = finished.run
    root = run.project.root
    before = around.before["permissions"]
    after = around.after["permissions"]
    changed = {path for path in before if before[path] != after.get(path, before[path])}
    if "stop" in run.state.facts and not unplanned_too:
        changed &= {folder for path in planned_files(run) for folder in folders_above(path)}
    return {
        path: before[path]
        for path, now in permissions_of(root, sorted(changed)).items()
        if now == after[path] and _is_folder(root, path)
    }


def set_on_folders(root: str, permissions: dict[str, int], added: int = 0) -> None:
    """Gives each folder that is still there its permissions, and the `added` ones."""
    for path, bits in permissions.items():
        if _is_folder(root, path):
            os.chmod(os.path.join(root, path), bits | added)


def _is_folder(root: str, path: str) -> bool:
    return os.path.isdir(os.path.join(root, path)) and not is_behind_symlink(root, f"{path}/any")
