"""What a review looks at: uncommitted work, the staged changes, a branch or a range."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import SUBMODULE, History
from ensembra.evidence.repo.working_files import LINK, PLAIN, Entry
from ensembra.git import list_files

Pairs = dict[str, tuple[Entry, Entry]]  # by path: before and after
_MAIN_LINES = ("main", "master", "origin/HEAD", "origin/main", "origin/master")
_OFF = ("false", "no", "off", "0")


class Span(NamedTuple):
    base: str
    tip: str


def opened(root: str) -> History:
    """With the index of the commit in hand, if this process runs in one of this repository's hooks."""
    history = History(root)
    if not history.exists:
        raise EnsembraError(
            f"{root} is not in a git repository, so there is nothing to compare it with. Run `git init`."
        )
    index = os.path.realpath(os.path.join(root, os.environ.get("GIT_INDEX_FILE", "")))
    return (
        History(root, index)
        if os.path.dirname(index) == history.folder and os.path.isfile(index)
        else history
    )


def span(history: History, revision: str) -> Span:
    """The tip, and the commit at which it left the line that it is compared with."""
    ends = [_commit(history, name or "HEAD") for name in re.split(r"\.{2,3}", revision, maxsplit=1)]
    start, tip = ends if len(ends) == 2 else _ends_of_branch(history, ends[0])
    base = history.ask("merge-base", start, tip)
    if not base:
        raise EnsembraError(
            f"{revision!r} has no merge base. If this is a shallow clone, fetch the whole history."
        )
    return Span(base, tip)


def _ends_of_branch(history: History, named: str) -> tuple[str, str]:
    """`main` or `HEAD~3` is where the work starts. Any other branch is the work, and starts at the main line."""
    head = history.commit() or named
    main_lines = list(filter(None, map(history.commit, _MAIN_LINES)))
    if named != head and (named in main_lines or history.ask("merge-base", named, head) == named):
        return named, head
    forks = [
        fork
        for line in main_lines
        if line != named and (fork := history.ask("merge-base", line, named))
    ]
    # The local main line and the remote one often differ, and the later fork leaves out other people's commits.
    latest = history.ask("merge-base", "--independent", *forks) if forks else None
    return latest.split()[0] if latest else head, named


def _commit(history: History, name: str) -> str:
    commit = history.commit(name)
    if commit is None:
        raise EnsembraError(
            f"git knows no commit or branch {name[:80]!r}. Check the name, or fetch it first."
        )
    return commit


def committed(history: History, base: str | None, tip: str | None) -> Pairs:
    """From one commit to another or, with no tip, to the index."""
    if tip is None and history.conflicts():
        raise EnsembraError(
            f"{history.conflicts()[0]} has a merge conflict. Resolve it and stage it first."
        )
    old, new = history.files(base), history.files(tip) if tip else history.staged()
    paths = [path for path in {**old, **new} if old.get(path) != new.get(path)]
    before, after = history.entries(old, paths), history.entries(new, paths)
    return {path: (before[path], after[path]) for path in paths}


def uncommitted(history: History, base: str | None) -> Pairs:
    """From a commit to the working files, new ones included."""
    root, old, index = history.root, history.files(base), history.staged()
    untracked = history.untracked()
    nested = [
        name + path
        for name in untracked
        if name[-1] == "/"
        for path in list_files(os.path.join(root, name))
    ]
    modules = [path for path, (mode, _) in index.items() if mode == SUBMODULE]
    on_disk = {*history.modified(), *untracked, *nested}.difference(modules)
    paths = sorted(
        on_disk.union(path for path in {**old, **index} if old.get(path) != index.get(path))
    )
    before, after = (
        history.entries(old, paths),
        history.entries(index, [p for p in paths if p not in on_disk]),
    )
    after.update({path: _as_stored(history, path, before[path]) for path in on_disk})
    pairs = {path: (before[path], after[path]) for path in paths if before[path] != after[path]}
    for path in modules:
        inner = History(os.path.normpath(os.path.join(root, path)))
        if inner.exists and os.path.realpath(inner.root) == inner.root:
            pairs.pop(path, None)
            start = inner.commit(old[path][1]) if path in old else None
            pairs.update(
                {f"{path}/{name}": pair for name, pair in uncommitted(inner, start).items()}
            )
    return pairs


def _as_stored(history: History, path: str, before: Entry) -> Entry:
    """Without the line endings and the modes that belong to this checkout and would not be committed."""
    entry, settings = working_files.read(history.root, path), history.configuration
    if entry is None or entry[0] == LINK:
        return entry
    mode, data = entry
    if settings.get("core.filemode") in _OFF:
        mode = before[0] if before else PLAIN
    if (
        settings.get("core.autocrlf", "false") not in _OFF
        and before
        and b"\r\n" not in before[1]
        and b"\0" not in data
    ):
        data = data.replace(b"\r\n", b"\n")
    return mode, data
