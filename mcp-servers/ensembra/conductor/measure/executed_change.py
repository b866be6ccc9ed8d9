"""The change that Execute made: the tree now against the tree before, less others' work."""

from __future__ import annotations

from collections.abc import Collection

from ensembra.cancel import Cancel
from ensembra.conductor.checking import schedule
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import by_products, not_work
from ensembra.conductor.measure.subject import Look, Reasons
from ensembra.evidence.diffs import ignored, ignored_source
from ensembra.evidence.diffs.foreign_commits import files_by_author
from ensembra.evidence.diffs.ignored import Ignored, IgnoredRecord
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.elsewhere import changed_elsewhere
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import ABSENT, Difference
from ensembra.evidence.repo.reader import History, untracked_among
from ensembra.evidence.repo.snapshots import EMPTY_FILE, Snapshot, Snapshots
from ensembra.evidence.repo.unkept import Environments
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import is_linked_worktree, real_name
from ensembra.pipeline import result
from ensembra.pipeline.model.facts import BaselineFacts, Tree
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.risk.path_roles import is_built, is_code, is_source
from ensembra.text import some

LEAVE_OUT = "leave-out"
INCLUDE = "include"
_PATHS_IN_A_KEY = 20


def take_baseline(run: Run, cancel: Cancel) -> BaselineFacts:
    """Runs the checks before any edit, and returns the tree as they leave it."""
    trees = Snapshots(run.project)
    start = trees.snapshot()
    tree = trees.snapshot() if schedule.check_early(run, cancel, start) else start
    statuses = trees.statuses(start, tree)
    written = [path for path, status in statuses.items() if status == "A" or not is_code(path)]
    return {"tree": tree, "litter": run.journal.put(dict.fromkeys(written, by_products.SUSPECTED))}


def refresh_baseline(run: Run, cancel: Cancel) -> BaselineFacts:
    """Returns the project as it is now, with what programs have written since the run began."""
    trees = Snapshots(run.project)
    baseline = run.state.facts["baseline"]
    now = trees.take()
    written = by_products.load(run, baseline["litter"])
    changed = trees.changed(baseline["tree"], now.tree)
    written.update(by_products.growing(run, baseline["tree"], changed))
    return {
        "tree": now.tree,
        "litter": run.journal.put(written),
        "unkept": run.journal.put(now.unkept),
    }


def last_seen(state: State) -> Tree:
    """Returns the working files as the current Execute found them."""
    if "measure" in state.facts:
        return state.facts["measure"]["seen"]
    return result.as_found(state.facts["prepare"])


def edited_tree(run: Run) -> Tree:
    """Returns the project with the edits so far, and without what is not the run's work."""
    now = look(run)
    _, tree = now.trees(not_work.reasons(run, now, by_products.known(run), now.stamps))
    return tree


def look(run: Run) -> Look:
    """Returns all that has changed since Execute first began."""
    root = run.project.root
    trees = Snapshots(run.project)
    start = run.state.facts["prepare"]
    ignored_before: IgnoredRecord = run.journal.get(start["ignored"])
    ignored_now = Ignored(root, trees)
    now, taken, unseen = _snapshot(run, ignored_now, ignored_before)
    found = look_between(trees, start["tree"], now.tree)
    unseen.update(_unkept(run, now, found.stamps))
    unseen.update(dict.fromkeys(_in_worktrees(root, found.stamps), not_work.WORKTREE))
    added = [path for path in found.added if path not in taken]
    return found._replace(
        stamps={**unseen, **found.stamps},
        comparison={"seen": now.tree, "ignored_source": taken},
        unseen=unseen,
        ignored_env=ignored_now.changed_env(ignored_before),
        private=ignored.uncovered(root, ignored_before, added),
    )


def look_between(trees: Snapshots, start: Tree, now: Tree) -> Look:
    """Returns all that differs between two snapshots."""
    rows = trees.differences(start, now)
    stamps = {row.path: f"{row.new.mode} {row.new.id}" for row in rows}

    def store(left_out: Collection[str]) -> tuple[Tree, Tree]:
        as_before = trees.entries(start, [path for path in left_out if path in stamps])
        return start, trees.store_edited(now, as_before)

    return Look(
        stamps=stamps,
        trees=store,
        comparison={"seen": now},
        unseen={},
        empty=[row.path for row in rows if _is_empty(row)],
        added=[row.path for row in rows if row.letter == "A"],
    )


def _is_empty(row: Difference) -> bool:
    return all(side.mode == ABSENT or side.id == EMPTY_FILE for side in (row.old, row.new))


def _snapshot(
    run: Run, ignored_now: Ignored, before: IgnoredRecord
) -> tuple[Snapshot, list[str], Reasons]:
    """Returns the working files with the code that an ignore rule would hide.

    With them come the source that an old rule hides, and the ignored files that stay unread, since
    they may be private.
    """
    root = run.project.root
    trees = Snapshots(run.project)
    start = run.state.facts["prepare"]["tree"]
    now = trees.take()
    statuses = trees.statuses(start, now.tree)
    vanished = [path for path, status in statuses.items() if status == "D"]
    still_there = {path for path in vanished if working_files.mode_of(root, path)}
    hidden = set(ignored_now.hidden(before, start)) - still_there
    hidden_code = {path for path in hidden if is_source(path) and not is_built(path)}
    new, edited = ignored_now.sources_since(before)
    new = [path for path in new if path not in hidden and path not in still_there]
    needed = ignored_source.of_the_change(root, new, statuses, not_work.planned_files(run))
    taken = {*still_there, *hidden_code, *needed}
    unseen = dict.fromkeys({*new, *edited} - taken, not_work.IGNORED)
    unseen.update(dict.fromkeys(hidden - taken, not_work.NEWLY_IGNORED))
    return (trees.take(taken) if taken else now), needed, unseen


def _unkept(run: Run, now: Snapshot, changed: Collection[str]) -> Reasons:
    """Returns the changes to what one of the two snapshots did not keep.

    Such a file may look new or deleted, and is neither.
    """
    name = run.state.facts["prepare"].get("unkept")
    before: dict[str, str] = run.journal.get(name) if name else {}
    names = {*before, *now.unkept}
    found = {
        name: not_work.of_unkept(name)
        for name in names
        if before.get(name) != now.unkept.get(name) or name in changed
    }
    folders = [name for name in names if name.endswith("/")]
    if folders:
        installed = filter(Environments(run.project.root, folders).around, changed)
        untracked = untracked_among(run.project.root, list(installed))
        found.update(dict.fromkeys(untracked, not_work.ENVIRONMENT))
    return found


def _in_worktrees(root: str, paths: Collection[str]) -> list[str]:
    """Returns the files of linked worktrees, which the snapshots of earlier releases hold."""
    folders = {folder for path in paths for folder in folders_above(path)}
    worktrees = [folder for folder in folders if is_linked_worktree(root, folder)]
    starts = tuple(f"{folder}/" for folder in (*worktrees, real_name(root, ".claude/worktrees")))
    return [path for path in paths if path.startswith(starts)]


def work_elsewhere(run: Run) -> list[str]:
    """Returns a caveat if another worktree has changed since Execute began."""
    said = changed_elsewhere(run.project.root, run.state.all(Stage.EXECUTE)[0].at)
    return [said.removesuffix(".")] if said else []


def ask_about_foreign_changes(run: Run, tree: Tree) -> tuple[Reasons, list[str]]:
    """Returns the files to leave out, as commits from elsewhere brought them, and any caveats."""
    trees = Snapshots(run.project)
    history = History(run.project.root)
    start = run.state.facts["prepare"]
    head = history.commit()
    since = run.journal.get(start["ignored"])["at"]
    arrived = files_by_author(history, start["head"], head, since)
    paths = sorted(arrived.theirs.intersection(trees.changed(start["tree"], tree)))
    if not paths:
        return {}, []
    text = (
        f"During the run, HEAD brought in changes made elsewhere, to {some(paths)}. Leave them out "
        "of the audit, or include them as this run's work? You can also cancel the run."
    )
    key = f"arrived:{' '.join(paths[:_PATHS_IN_A_KEY])}:{len(paths)}"
    if run.state.require_choice(Ask(key, text, (LEAVE_OUT, INCLUDE))) == INCLUDE:
        return {}, ["the diff includes changes made elsewhere"]
    committed = history.entries(history.files(head), paths)
    now = trees.entries(tree, paths)
    mixed = [
        path for path in paths if path in arrived.ours or _text(committed[path]) != _text(now[path])
    ]
    theirs = {path: not_work.ELSEWHERE for path in paths if path not in mixed}
    if not mixed:
        return theirs, []
    return theirs, [f"changed both here and elsewhere, and audited whole: {some(mixed, 3)}"]


def _text(entry: Entry) -> str | None:
    return working_files.text_of(entry[1]) if entry else None
