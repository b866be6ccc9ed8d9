"""The change that a review is about: uncommitted work, commits, or one turn of chat."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

from ensembra.conductor.checking import approval
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import not_work
from ensembra.conductor.measure.executed_change import look_between
from ensembra.conductor.measure.subject import Look, Reasons
from ensembra.evidence.diffs import filtered, ignored_source, range_meaning, review_range
from ensembra.evidence.diffs.foreign_commits import files_by_author
from ensembra.evidence.diffs.ignored import Ignored
from ensembra.evidence.diffs.review_range import Pairs
from ensembra.evidence.repo import unkept, working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import EMPTY, Snapshots
from ensembra.evidence.repo.working_files import EXECUTABLE, PLAIN, Entry
from ensembra.fences import Fences
from ensembra.git import OWN_FOLDER, own_folder
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.risk.path_roles import is_cache, is_code, is_source


def look(run: Run) -> Look:
    """Returns all that differs between the two things that the review compares."""
    if "turn" in run.state.options:
        return _of_a_turn(run)
    history = review_range.open_history(run.project.root)
    base, tip = _ends(run, history)
    is_chosen = bool(tip or run.state.options.get("staged"))
    taken: list[str] = []
    if is_chosen:
        pairs = {
            path: (old, new)
            for path, (old, new) in review_range.committed(history, base, tip).items()
            if not not_work.is_document(run, path, new)
        }
        unseen = dict.fromkeys(_missing(run, history, base, tip, pairs), not_work.IGNORED)
    else:
        taken, unseen = _ignored_source(run, history, base)
        pairs, unread = _uncommitted(history, base, taken)
        unseen.update(unread)

    def store(left_out: Collection[str]) -> tuple[Tree, Tree]:
        work = {path: pair for path, pair in pairs.items() if path not in left_out}
        return _trees(run, base, work)

    return Look(
        stamps={**unseen, **{path: _stamp(*pair) for path, pair in pairs.items()}},
        trees=store,
        comparison={"base": base, "ignored_source": taken},
        unseen=unseen,
        empty=[path for path, pair in pairs.items() if not any(side and side[1] for side in pair)],
        is_chosen=is_chosen,
    )


def _of_a_turn(run: Run) -> Look:
    """Returns all that has changed since a chat turn's first edit, less what a pull brought."""
    turn = run.state.options["turn"]
    trees = Snapshots(run.project)
    now = trees.snapshot()
    found = look_between(trees, turn["tree"], now)
    history = History(run.project.root)
    arrived = files_by_author(history, turn["head"], history.commit(), turn["at"])
    theirs = [path for path in arrived.theirs - arrived.ours if path in found.stamps]
    committed = history.entries(history.files(history.commit()), theirs) if theirs else {}
    working = trees.entries(now, theirs)
    pulled = [path for path in theirs if committed[path] == working[path]]
    return found._replace(unseen=dict.fromkeys(pulled, not_work.ELSEWHERE))


def _ends(run: Run, history: History) -> tuple[str | None, str | None]:
    """Returns the commit that is compared against and, if a range is reviewed, the other end."""
    state = run.state
    if "range" in state.options:
        span = range_meaning.span_of_review(history, state.options)
        run.note("review", f"The review covers {span.base[:10]}..{span.tip[:10]}.")
        return span.base, span.tip
    if "measure" in state.facts:
        return state.facts["measure"]["base"], None  # a commit in mid-run changes nothing
    return history.commit(), None


def _stamp(*sides: Entry) -> str:
    digest = hashlib.sha256()
    for side in sides:
        mode, data = side or ("", b"")
        digest.update(f"{mode} {len(data)} ".encode())
        digest.update(data)
    return digest.hexdigest()


def _uncommitted(
    history: History, base: str | None, ignored: Collection[str] = ()
) -> tuple[Pairs, Reasons]:
    """Returns the working files that differ from a commit, and those that were not looked into."""
    root = history.root
    own = f"{own_folder(root)}/"
    untracked = [
        path
        for path in review_range.untracked_files(history)
        if not (path.startswith(own) or is_cache(path))
    ]
    bulk = unkept.among(root, untracked)
    new = [path for path in (*untracked, *ignored) if path not in bulk.files]
    found = review_range.uncommitted(history, base, new)
    pairs = {path: pair for path, pair in found.items() if not path.startswith(own)}
    unseen = {name: not_work.of_unkept(name) for name in bulk.stamps}
    unseen.update(dict.fromkeys(_only_touched(history, base, pairs), not_work.SAME_SIZE))
    return {path: pair for path, pair in pairs.items() if path not in unseen}, unseen


def _only_touched(history: History, base: str | None, pairs: Pairs) -> list[str]:
    """Returns the encrypted files that show no sign of a change. Only their filter could tell.

    An edit may keep the size, so code is never among them, and the user is asked about it.
    """
    fences = Fences(history.root)
    fenced = [path for path, (old, new) in pairs.items() if old and new and fences.reason(path)]
    alike = filtered.of_the_same_size(history, [path for path in fenced if not is_code(path)])
    if not alike:
        return []
    staged = history.staged()
    committed = history.files(base)
    return [path for path in alike if staged.get(path) == committed.get(path)]


def _ignored_source(run: Run, history: History, base: str | None) -> tuple[list[str], Reasons]:
    """Returns the ignored source to be read, and the rest of what is newer than the last commit.

    Nothing says who wrote such a file, so only its place can vouch for it.
    """
    root = history.root
    sources = Ignored(root, Snapshots(run.project)).sources()
    if not sources:
        return [], {}
    since = int(history.ask("log", "-1", "--format=%ct", base) or 0) if base else 0
    recent = [path for path in sources if working_files.saved_at(root, path) >= since]
    taken = ignored_source.in_a_library(root, recent)
    return taken, {path: not_work.IGNORED for path in recent if path not in taken}


def _missing(
    run: Run, history: History, base: str | None, tip: str | None, pairs: Pairs
) -> list[str]:
    """Returns the new source that an ignore rule has kept out of the index or of the branch."""
    if tip and tip != history.commit():
        return []  # the working files say nothing about another commit
    source, _ = _ignored_source(run, history, base)
    return [path for path in source if path not in pairs]


def why_not_checkable(run: Run) -> str:
    """Returns why the checks cannot see the change, or "".

    What is staged is checked in a scratch copy. Code that is not checked out is never run.
    """
    is_range = "range" in run.state.options
    return why_not_runnable(run) if is_range and approval.approved(run) else ""


def why_not_runnable(run: Run) -> str:
    """Returns why running the working files would say nothing about the change, or ""."""
    options = run.state.options
    is_chosen = "range" in options or options.get("staged")
    if is_chosen and not _is_checked_out(run):
        return "the working files differ from what is reviewed"
    return ""


def _is_checked_out(run: Run) -> bool:
    """Returns whether the working files are what is staged, or the tip of the range.

    Untracked code may be just what a commit lacks, so it counts. An untracked note does not.
    """
    history = review_range.open_history(run.project.root)
    _, tip = _ends(run, history)
    head = history.commit()
    wanted = _beyond_head(history, tip)
    found, _ = _uncommitted(history, head)
    own = f"{own_folder(history.root)}/"
    for path in {**wanted, **found}:
        if wanted.get(path) == found.get(path) or path.startswith(own):
            continue
        if path in wanted or is_source(path):
            return False
        committed, _ = found[path]
        if committed:
            return False
    return True


def _beyond_head(history: History, tip: str | None) -> Pairs:
    """Returns what differs from HEAD to what is reviewed, with None for a content that git lacks.

    A partial clone has the contents of the change, but not of all the other files beside it.
    """
    head = history.commit()
    if tip is None or tip == head:
        return review_range.committed(history, head, tip)
    old = history.files(head)
    new = history.files(tip)
    paths = [path for path in {**old, **new} if old.get(path) != new.get(path)]
    ends = [commit for commit in (head, tip) if commit]
    listing = history.git("rev-list", "--objects", "--missing=print", "--no-walk", "--quiet", *ends)
    missing = set(listing.decode().replace("?", "").split())
    before, after = (
        history.entries(
            {path: file for path, file in files.items() if file.id not in missing}, paths
        )
        for files in (old, new)
    )
    return {path: (before[path], after[path]) for path in paths}


def unlike_working_files(run: Run) -> dict[str, bytes | None]:
    """Returns, for a review of the index or a range, each file that is another on disk.

    It comes with its reviewed content, or with None if what is reviewed has no such plain file.
    """
    options = run.state.options
    if not ("range" in options or options.get("staged")):
        return {}
    history = review_range.open_history(run.project.root)
    _, tip = _ends(run, history)
    head = history.commit()
    wanted = _beyond_head(history, tip)
    found = review_range.uncommitted(history, head, [])
    versions: dict[str, Entry] = dict.fromkeys(review_range.untracked_files(history))
    for path, (committed, _) in {**found, **wanted}.items():
        if wanted.get(path) != found.get(path):
            versions[path] = wanted[path][1] if path in wanted else committed
    own = f"{own_folder(history.root)}/"
    return {
        path: entry[1] if entry and entry[0] in (PLAIN, EXECUTABLE) else None
        for path, entry in versions.items()
        if not (path.startswith(own) or is_cache(path))
    }


def _trees(run: Run, base: str | None, pairs: Pairs) -> tuple[Tree, Tree]:
    """Returns the trees before and after the change.

    Both hold a list of the files, so that the second alone differs when one more file is deleted.
    """
    listing = ascii([base, sorted(pairs)]).encode()
    label = {f"{OWN_FOLDER}/reviewed/{run.state.id}": (PLAIN, listing)}
    trees = Snapshots(run.project)
    before = trees.store_edited(EMPTY, {**{path: old for path, (old, _) in pairs.items()}, **label})
    after = trees.store_edited(EMPTY, {**{path: new for path, (_, new) in pairs.items()}, **label})
    return before, after
