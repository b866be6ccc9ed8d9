"""The change that Execute made: the tree now against the tree before, less others' work."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.cancel import Cancel
from ensembra.conductor.checking import schedule
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure.subject import Subject, is_document, may_be_document
from ensembra.evidence.diffs import ignored
from ensembra.evidence.diffs.foreign_commits import files_by_author
from ensembra.evidence.diffs.ignored import Ignored
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.facts import BaselineFacts, Comparison, Tree
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.risk.path_roles import is_built, is_cache, is_source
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
    written = [path for path, status in statuses.items() if status == "A" or not is_source(path)]
    return {"tree": tree, "litter": run.journal.put(_untracked(run, written))}


def refresh_baseline(run: Run, cancel: Cancel) -> BaselineFacts:
    """Returns the project as it is now, with the by-products that the baseline found."""
    tree = Snapshots(run.project).snapshot()
    return {"tree": tree, "litter": run.state.facts["baseline"]["litter"]}


def last_seen(state: State) -> Tree:
    """Returns the working files as the current Execute found them."""
    if "measure" in state.facts:
        return state.facts["measure"]["seen"]
    return state.facts["prepare"]["tree"]


def _untracked(run: Run, paths: Iterable[str]) -> list[str]:
    found = set(paths)
    history = History(run.project.root)
    if found and history.exists:
        found -= history.staged().keys()
    return sorted(found)


def examine(run: Run, before_checks: Subject | None = None) -> Subject:
    """Returns what is to be audited, less what the checks have written since `before_checks`."""
    root = run.project.root
    trees = Snapshots(run.project)
    start = run.state.facts["prepare"]
    ignored_before = run.journal.get(start["ignored"])
    seen, unseen = _snapshot(run)
    edited = before_checks.comparison["seen"] if before_checks else seen
    theirs, caveats = _ask_about_foreign_changes(run, edited, ignored_before["at"])
    if unseen:
        caveats.append(f"newly ignored and not audited: {some(unseen, 3)}")
    statuses = trees.statuses(start["tree"], seen)
    by_products = _by_products(run, statuses, edited, seen)
    left_out = {*theirs, *by_products, *_documents(run, seen, statuses)}
    added = [path for path, status in statuses.items() if status == "A"]
    comparison: Comparison = {"seen": seen, "litter": run.journal.put(by_products)}
    return Subject(
        before=start["tree"],
        after=trees.store_edited(seen, trees.entries(start["tree"], left_out)),
        caveats=caveats,
        comparison=comparison,
        ignored_env=Ignored(root, trees).changed_env(ignored_before),
        private=ignored.uncovered(root, ignored_before, added),
    )


def fingerprint(run: Run) -> Tree:
    """Returns the audited tree, unless something that counts has changed since."""
    measured = run.state.facts["measure"]
    now, _ = _snapshot(run)
    changed = Snapshots(run.project).changed(measured["seen"], now)
    harmless = set(_documents(run, now, changed))
    harmless.update(path for path in run.journal.get(measured["litter"]) if not is_source(path))
    if all(path in harmless or is_cache(path) for path in changed):
        return measured["tree"]
    return now


def _snapshot(run: Run) -> tuple[Tree, list[str]]:
    """Returns the working files, even those that a new ignore rule would hide.

    Hidden new files that are not code may be private. They are left out, and returned by name.
    """
    root = run.project.root
    trees = Snapshots(run.project)
    start = run.state.facts["prepare"]
    tree = trees.snapshot()
    statuses = trees.statuses(start["tree"], tree)
    vanished = [path for path, status in statuses.items() if status == "D"]
    still_there = {path for path in vanished if working_files.mode_of(root, path)}
    ignored_before = run.journal.get(start["ignored"])
    hidden = set(Ignored(root, trees).hidden(ignored_before, start["tree"])) - still_there
    taken = still_there | {path for path in hidden if is_source(path) and not is_built(path)}
    if taken:
        tree = trees.snapshot(taken)
    return tree, sorted(hidden - taken)


def _documents(run: Run, tree: Tree, paths: Iterable[str]) -> list[str]:
    likely = [path for path in paths if may_be_document(run, path)]
    entries = Snapshots(run.project).entries(tree, likely)
    return [path for path, entry in entries.items() if is_document(run, path, entry)]


def _by_products(run: Run, changed: Iterable[str], edited: Tree, seen: Tree) -> list[str]:
    """Returns what the checks create, and what they wrote before and nobody has worked on since."""
    trees = Snapshots(run.project)
    facts = run.state.facts
    known = set(run.journal.get(facts["prepare"]["litter"]))
    if "measure" in facts:
        known.update(run.journal.get(facts["measure"]["litter"]))
    by_checks = trees.statuses(edited, seen)
    by_hand = set(trees.changed(last_seen(run.state), edited))

    def is_by_product(path: str) -> bool:
        if is_cache(path):
            return True
        if by_checks.get(path) == "A":
            # New code may have been saved by a person while the checks ran.
            return not is_source(path) or is_built(path) or path in known
        is_rewritten = path in by_checks and not is_source(path)
        return path in known and (is_rewritten or path not in by_hand)

    return _untracked(run, filter(is_by_product, changed))


def _ask_about_foreign_changes(run: Run, tree: Tree, since: float) -> tuple[list[str], list[str]]:
    """Returns the files to leave out, as commits from elsewhere brought them, and any caveats."""
    trees = Snapshots(run.project)
    history = History(run.project.root)
    start = run.state.facts["prepare"]
    head = history.commit()
    arrived = files_by_author(history, start["head"], head, since)
    paths = sorted(arrived.theirs.intersection(trees.changed(start["tree"], tree)))
    if not paths:
        return [], []
    text = (
        f"During the run, HEAD brought in changes made elsewhere, to {some(paths)}. Leave them out "
        "of the audit, or include them as this run's work? You can also cancel the run."
    )
    key = f"arrived:{' '.join(paths[:_PATHS_IN_A_KEY])}:{len(paths)}"
    if run.state.require_choice(Ask(key, text, (LEAVE_OUT, INCLUDE))) == INCLUDE:
        return [], ["the diff includes changes made elsewhere"]
    committed = history.entries(history.files(head), paths)
    now = trees.entries(tree, paths)
    mixed = [
        path for path in paths if path in arrived.ours or _text(committed[path]) != _text(now[path])
    ]
    if not mixed:
        return paths, []
    caveat = f"changed both here and elsewhere, and audited whole: {some(mixed, 3)}"
    return [path for path in paths if path not in mixed], [caveat]


def _text(entry: Entry) -> str | None:
    return working_files.text_of(entry[1]) if entry else None
