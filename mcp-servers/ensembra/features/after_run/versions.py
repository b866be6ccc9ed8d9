"""Works out which version of each file a commit would hold, and which the index would keep."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.plumbing import StoredFile, read_entries
from ensembra.evidence.repo.rules import rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing import commit, restore
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.features.after_run import finished_run, ignored_files
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.pipeline.model.facts import Tree
from ensembra.text import one_line

TANGLED = restore.OBSTACLE  # stands for a version that cannot be made, and equals no file
_LONGEST_LIST = 200


class Versions(NamedTuple):
    """One file's versions, each as git would store it."""

    head: Entry
    staged: Entry
    before: Entry
    after: Entry
    alone: Entry  # HEAD with only the run's hunks; TANGLED if they cannot be told from the user's


def without_what_is_committed(runs: list[FinishedRun], repo: Repository) -> FinishedRun:
    """Returns the runs as one change, which starts each file at the last version that HEAD holds.

    The user may have committed work that had not passed. Its lines are not the user's own, and
    the commit must hold whatever a later run did to them, be it only to take them out again.
    """
    whole = finished_run.as_one_change(runs)
    if len(runs) == 1:
        return whole
    trees = Snapshots(whole.run.project)
    start = whole.start
    touched: set[str] = set()
    on_the_way = [(each.start, tree) for each in runs for tree in (each.found, each.audited)]
    for began, tree in on_the_way[:-1]:
        touched.update(trees.changed(began, tree))
        moved = [path for path in trees.changed(start, tree) if path in touched]
        paths = ignored_files.without_others_folders(repo.root, moved)
        if not paths:
            continue
        head = repo.committed(paths)
        before = _as_added(repo, trees, start, paths)
        after = _as_added(repo, trees, tree, paths)
        held = [
            path
            for path in paths
            if _with_only_the_runs_hunks(head[path], before[path], after[path]) == head[path]
        ]
        start = trees.store_edited(start, trees.entries(tree, held))
    return FinishedRun(whole.run, whole.result._replace(before=start))


def _as_added(repo: Repository, trees: Snapshots, tree: Tree, paths: list[str]) -> dict[str, Entry]:
    rules = rule_files(paths, ".gitattributes")
    return commit.as_added(repo, trees.entries(tree, paths), trees.entries(tree, rules))


def to_commit(
    finished: FinishedRun, amended: list[FinishedRun], repo: Repository, paths: list[str]
) -> dict[str, Versions]:
    """Returns those of a passed run's files that HEAD does not have yet."""
    trees = Snapshots(finished.run.project)
    start = finished.start
    audited = finished.audited
    _require_as_audited(finished.run, trees.entries(audited, paths))
    before = _as_added(repo, trees, start, paths)
    after = _as_added(repo, trees, audited, paths)
    head = repo.committed(paths)
    staged = _staged_by_the_user(repo, [*amended, finished], paths)
    uncovered = {
        path
        for each in (*amended, finished)
        for path in ignored_files.uncovered(each.run, each.start, before)
    }
    files = {}
    for path in paths:
        if after[path] == head[path]:
            continue
        if path in uncovered:  # an ignored file that the run brought to light is the user's
            alone = head[path]
        else:
            alone = _with_only_the_runs_hunks(head[path], before[path], after[path])
        files[path] = Versions(head[path], staged[path], before[path], after[path], alone)
    only_the_users_are_left = all(file.alone == file.head for file in files.values())
    return {} if only_the_users_are_left else files


def _staged_by_the_user(
    repo: Repository, runs: list[FinishedRun], paths: list[str]
) -> dict[str, Entry]:
    """Returns what the index has at each path, or had before a run staged something there."""
    earlier = finished_run.staged_before(runs)
    files = {path: StoredFile(*rows[0].split()[:2]) for path, rows in earlier.items() if rows}
    return {**repo.staged(paths), **read_entries(repo.runner(), files, earlier.keys() & paths)}


def _with_only_the_runs_hunks(head: Entry, before: Entry, after: Entry) -> Entry:
    if after is None:  # a deletion leaves no lines to share
        return None
    try:
        return merged(before, head, after)
    except Conflict:
        return TANGLED


def _require_as_audited(run: Run, audited: dict[str, Entry]) -> None:
    root = run.project.root
    moved = [path for path, entry in audited.items() if working_files.read(root, path) != entry]
    if not moved:
        return
    state = run.state
    if state.fate_of_edits == "undone":
        raise EnsembraError(
            "run-undone",
            f"Run {state.id} was undone. `ensembra show {state.id}` says where its backup is.",
        )
    raise EnsembraError(
        "changed-since-audit",
        f"Changed since the audit: {in_a_sentence(moved)}. Put that back, or have the work "
        "audited as it is now with /ensembra:review and commit it by hand.",
    )


def in_a_sentence(paths: list[str]) -> str:
    return one_line(", ".join(paths), _LONGEST_LIST)


def staged_after_commit(path: str, file: Versions, committed: Entry) -> Entry:
    """Returns the index's next version: what the user had staged stays so, and nothing else is."""
    if file.staged == file.head or _is_only_announced(file):
        return committed
    if file.staged in (file.before, file.after):
        return file.after
    try:
        return merged(file.head, file.staged, committed)
    except Conflict:
        raise EnsembraError(
            "would-lose-staged-version",
            f"The staged version of {path} would be lost. Run `git add` or `git restore --staged` "
            "on it first.",
        ) from None


def _is_only_announced(file: Versions) -> bool:
    """Returns whether the index has the empty entry that `git add --intent-to-add` makes."""
    if file.head or not file.staged:
        return False
    _, content = file.staged
    return not content
