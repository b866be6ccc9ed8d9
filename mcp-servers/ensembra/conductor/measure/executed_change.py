"""The change that Execute made: the tree now against the tree before, less what is not the run's work."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import checks as checking
from ensembra.conductor.measure.subject import Subject, is_document, may_be_document
from ensembra.evidence.diffs import ignored
from ensembra.evidence.diffs.foreign_commits import arrivals
from ensembra.evidence.diffs.ignored import Ignored
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Trees
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.risk.path_roles import is_built, is_cache, is_source
from ensembra.text import some

LEAVE_OUT, INCLUDE = "leave-out", "include"


def baseline(run: Run, cancel: Cancel) -> Json:
    """The checks before any edit, and the tree as they leave it."""
    trees = Trees(run.project)
    start, checks = trees.snapshot(), checking.results(run, cancel)
    tree = trees.snapshot() if checks else start
    written = [
        path
        for path, status in trees.statuses(start, tree).items()
        if status == "A" or not is_source(path)
    ]
    return {"tree": tree, "checks": checks, "litter": run.journal.put(_untracked(run, written))}


def _untracked(run: Run, paths: Iterable[str]) -> list[str]:
    history, found = History(run.project.root), set(paths)
    return sorted(found - history.staged().keys() if found and history.exists else found)


def subject(run: Run, cancel: Cancel) -> Subject:
    trees, start = Trees(run.project), run.state.facts["prepare"]
    before, ignored_before = start["tree"], run.journal.get(start["ignored"])
    edited, unseen = _snapshot(run)
    theirs, caveats = _other_peoples(run, edited, ignored_before["at"])
    checks = checking.results(run, cancel)
    seen, unseen = _snapshot(run) if checks else (edited, unseen)
    statuses = trees.statuses(before, seen)
    litter = _litter(run, statuses, edited, seen)
    uncovered = ignored.uncovered(
        run.project.root, ignored_before, (p for p in statuses if statuses[p] == "A")
    )
    left_out = {*theirs, *litter, *_documents(run, seen, statuses)}
    after = trees.edited(seen, trees.entries(before, left_out))
    caveats += [f"newly ignored and not audited: {some(unseen, 3)}"] * bool(unseen)
    earlier = {
        check["command"]: check["output"]
        for check in start["checks"]
        if check["status"] == "failed"
    }
    env = Ignored(run.project.root, trees).changed_env(ignored_before)
    facts = {"seen": seen, "litter": run.journal.put(litter)}
    return Subject(before, after, checks, earlier, caveats, facts, env, uncovered)


def fingerprint(run: Run) -> str:
    """The audited tree, unless something that counts has changed since."""
    measured, now = run.state.facts["measure"], _snapshot(run)[0]
    moved = Trees(run.project).changed(measured["seen"], now)
    harmless = {
        *_documents(run, now, moved),
        *(p for p in run.journal.get(measured["litter"]) if not is_source(p)),
    }
    return (
        str(measured["tree"]) if all(path in harmless or is_cache(path) for path in moved) else now
    )


def _snapshot(run: Run) -> tuple[str, list[str]]:
    """With the files that a new ignore rule would hide. New ones that are not code may be private, and are named."""
    root, trees, start = run.project.root, Trees(run.project), run.state.facts["prepare"]
    tree = trees.snapshot()
    vanished = [
        path for path, status in trees.statuses(start["tree"], tree).items() if status == "D"
    ]
    covered = {path for path in vanished if working_files.mode_of(root, path)}
    hidden = (
        set(Ignored(root, trees).hidden(run.journal.get(start["ignored"]), start["tree"])) - covered
    )
    taken = covered | {path for path in hidden if is_source(path) and not is_built(path)}
    return trees.snapshot(taken) if taken else tree, sorted(hidden - taken)


def _documents(run: Run, tree: str, paths: Iterable[str]) -> list[str]:
    entries = Trees(run.project).entries(
        tree, (path for path in paths if may_be_document(run, path))
    )
    return [path for path, entry in entries.items() if is_document(run, path, entry)]


def _litter(run: Run, statuses: dict[str, str], edited: str, seen: str) -> list[str]:
    """What the checks create, and what they have written before and nobody has worked on since."""
    trees, facts = Trees(run.project), run.state.facts
    last = facts.get("measure", facts["prepare"])
    known = {*run.journal.get(facts["prepare"]["litter"]), *run.journal.get(last["litter"])}
    by_checks = trees.statuses(edited, seen)
    by_hand = set(trees.changed(last.get("seen") or last["tree"], edited))

    def is_litter(path: str) -> bool:
        rewritten = path in by_checks and not is_source(path)
        # New code may have been saved by a person while the checks ran.
        created = by_checks.get(path) == "A" and (
            not is_source(path) or is_built(path) or path in known
        )
        return is_cache(path) or created or (path in known and (rewritten or path not in by_hand))

    return _untracked(run, filter(is_litter, statuses))


def _other_peoples(run: Run, tree: str, since: float) -> tuple[list[str], list[str]]:
    """The files to leave out because commits from elsewhere brought them, and the caveats that go with that."""
    trees, history, start = (
        Trees(run.project),
        History(run.project.root),
        run.state.facts["prepare"],
    )
    head = history.commit()
    came = arrivals(history, start["head"], head, since)
    paths = sorted(came.theirs.intersection(trees.changed(start["tree"], tree)))
    if not paths:
        return [], []
    text = (
        f"During the run, HEAD brought in changes made elsewhere, to {some(paths)}. "
        "Leave them out of the audit, or include them as this run's work? You can also cancel the run."
    )
    if (
        run.state.decided(
            Ask(f"arrived:{' '.join(paths[:20])}:{len(paths)}", text, (LEAVE_OUT, INCLUDE))
        )
        == INCLUDE
    ):
        return [], ["the diff includes changes made elsewhere"]
    committed, now = history.entries(history.files(head), paths), trees.entries(tree, paths)
    texts = [
        {path: entry and working_files.text_of(entry[1]) for path, entry in side.items()}
        for side in (committed, now)
    ]
    mixed = [path for path in paths if path in came.ours or texts[0][path] != texts[1][path]]
    caveats = [f"changed both here and elsewhere, and audited whole: {some(mixed, 3)}"] * bool(
        mixed
    )
    return [path for path in paths if path not in mixed], caveats
