"""What undo and publish must know of files that git ignores, and of others' files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TypedDict

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure.not_work import LARGE_DATA, planned_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import tree_files
from ensembra.evidence.repo.reader import untracked_among
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.unkept import Environments
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.writing import surroundings
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.surroundings import HOSTS_WORKTREES, Happening
from ensembra.git import is_linked_worktree, real_name
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.risk.path_roles import is_built


class IgnoredChange(TypedDict):
    path: str
    change: Happening


def changes(run: Run, recorded: Iterable[str]) -> list[IgnoredChange]:
    """Returns what became of ignored files while the run edited, apart from the `recorded` ones."""
    around = surroundings.load(run.project, run.state.id)
    found = around.ignored_changes() if around else _from_the_journal(run)
    found = {**_grown_large(run), **found}
    in_snapshots = set(recorded)
    by_name: dict[str, Happening] = {}
    for path, change in sorted(found.items()):
        if path in in_snapshots:
            continue
        # A build rewrites hundreds of files, which would bury the one that matters.
        name = next((f"{above}/" for above in folders_above(path) if is_built(f"{above}/")), path)
        by_name[name] = change if by_name.get(name, change) == change else "changed"
    rows: list[IgnoredChange] = [{"path": path, "change": how} for path, how in by_name.items()]
    gravest_first = ("deleted", "changed", "added")
    return sorted(rows, key=lambda row: gravest_first.index(row["change"]))


def _grown_large(run: Run) -> dict[str, Happening]:
    """Returns the untracked data that the run made, or made too large for a snapshot."""
    facts = run.state.facts
    left_out = facts["measure"].get("left_out", []) if "measure" in facts else []
    large = [each["path"] for each in left_out if each["why"] == LARGE_DATA]
    before = tree_files(Snapshots(run.project).git, facts["prepare"]["tree"]) if large else {}
    return {path: "changed" if path in before else "added" for path in large}


def in_doubt(run: Run, swaps: Iterable[Swap]) -> set[str]:
    """Returns the ignored files whose change is not in the plan, and so may be the user's.

    A deleted one is never in doubt, since putting it back overwrites nothing.
    """
    return {swap.path for swap in swaps if swap.now} - planned_files(run)


def _from_the_journal(run: Run) -> dict[str, Happening]:
    """Returns what can be told of an earlier release's run, which recorded only names."""
    state = run.state
    before = run.journal.get(state.facts["prepare"]["ignored"])
    executed = state.last(Stage.EXECUTE)
    assert executed is not None
    ended = state.visits[executed.index + 1].at
    found: dict[str, Happening] = {}
    for name in surroundings.watched_among(run.project.root, before["names"]):
        full = os.path.join(run.project.root, name)
        if not os.path.lexists(full):
            found[name] = "deleted"
        elif before["at"] < os.lstat(full).st_mtime <= ended:
            found[name] = "changed"
    return found


def uncovered(run: Run, tree: Tree, before: dict[str, Entry]) -> set[str]:
    """Returns the files that only look new: `tree` ignored them, and they may have been there."""
    new = [path for path, entry in before.items() if entry is None]
    around = surroundings.load(run.project, run.state.id) if new else None
    if around:
        return set(filter(around.may_have_existed, new))
    rules = Snapshots(run.project).entries(tree, rule_files(new, ".gitignore") if new else ())
    if not any(rules.values()):
        return set()
    return ignored_by(new, rules).intersection(new)


def without_others_folders(root: str, paths: Iterable[str]) -> list[str]:
    """Returns the paths less those in a linked worktree or a virtual environment.

    The trees of an earlier release hold such files. A worktree of Claude Code's is known by its
    place even after it has been removed.
    """
    every = list(paths)
    hosts = real_name(root, HOSTS_WORKTREES)
    folders = {folder for path in every for folder in folders_above(path)}
    worktrees = tuple(f"{folder}/" for folder in folders if is_linked_worktree(root, folder))
    here = [path for path in every if not path.startswith(worktrees)]
    environments = Environments(root)
    suspects = [path for path in here if path.startswith(hosts) or environments.around(path)]
    others = untracked_among(root, suspects)
    return [path for path in here if path not in others]
