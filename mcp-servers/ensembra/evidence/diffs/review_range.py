"""What a review looks at: uncommitted work, the staged changes, a branch or a range."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.diffs import filtered
from ensembra.evidence.repo import unkept, working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import StoredFile, StoredFiles
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.working_files import PLAIN, SYMLINK, Entry
from ensembra.git import SUBMODULE, list_files
from ensembra.pipeline.risk.path_roles import is_cache

Pairs = dict[str, tuple[Entry, Entry]]  # by path: before and after
_MAIN_LINES = ("main", "master", "origin/HEAD", "origin/main", "origin/master")
_OFF = ("false", "no", "off", "0")
_LONGEST_NAME_SHOWN = 80


class Span(NamedTuple):
    """The commits between which a review compares."""

    base: str
    tip: str


def open_history(root: str) -> History:
    """Returns the project's repository. In one of its hooks, it has the index of that commit."""
    history = History(root)
    if not history.exists:
        raise EnsembraError(
            "not-a-repository",
            f"{root} is not in a git repository, so there is nothing to compare it with. "
            "Run `git init`.",
        )
    index = os.path.realpath(os.path.join(root, os.environ.get("GIT_INDEX_FILE", "")))
    if os.path.dirname(index) == history.git_folder and os.path.isfile(index):
        return History(root, index)
    return history


def span(history: History, revision: str) -> Span:
    """Returns a branch's or a range's tip, and where that left the line it is compared with."""
    names = re.split(r"\.{2,3}", revision, maxsplit=1)
    ends = [_require_commit(history, name or "HEAD") for name in names]
    start, tip = ends if len(ends) == 2 else _ends_of_branch(history, ends[0])
    base = history.ask("merge-base", start, tip)
    if not base:
        raise EnsembraError(
            "no-merge-base",
            f"{revision!r} has no merge base. If this is a shallow clone, fetch the whole history.",
        )
    return Span(base, tip)


def _ends_of_branch(history: History, named: str) -> Span:
    """Returns the range that the name of one commit stands for.

    `main` or `HEAD~3` is where the work starts. Any other branch is the work, and starts at the
    main line.
    """
    head = history.commit() or named
    main_lines = [commit for commit in map(history.commit, _MAIN_LINES) if commit]
    if named != head and (named in main_lines or history.ask("merge-base", named, head) == named):
        return Span(named, head)
    return Span(_latest_fork(history, named, main_lines) or head, named)


def _latest_fork(history: History, tip: str, main_lines: list[str]) -> str | None:
    """Returns the last commit that a branch shares with any of the main lines.

    The local main line and the remote one often differ, and the later fork leaves out other
    people's commits.
    """
    bases = [history.ask("merge-base", line, tip) for line in main_lines if line != tip]
    forks = [base for base in bases if base]
    if not forks:
        return None
    latest = history.ask("merge-base", "--independent", *forks)
    return latest.split()[0] if latest else None


def _require_commit(history: History, name: str) -> str:
    commit = history.commit(name)
    if commit is None:
        raise EnsembraError(
            "no-such-commit",
            f"git knows no commit or branch {name[:_LONGEST_NAME_SHOWN]!r}. "
            "Check the name, or fetch it first.",
        )
    return commit


def committed(history: History, base: str | None, tip: str | None) -> Pairs:
    """Returns what differs from one commit to another or, with no tip, to the index."""
    if tip is None and history.conflicts():
        raise EnsembraError(
            "merge-conflict",
            f"{history.conflicts()[0]} has a merge conflict. Resolve it and stage it first.",
        )
    old = history.files(base)
    new = history.files(tip) if tip else history.staged()
    paths = _differing(old, new)
    before = history.entries(old, paths)
    after = history.entries(new, paths)
    return {path: (before[path], after[path]) for path in paths}


def uncommitted(history: History, base: str | None, new: Iterable[str]) -> Pairs:
    """Returns what differs from a commit to the tracked working files and those in `new`."""
    old = history.files(base)
    index = history.staged()
    submodules = [path for path, file in index.items() if file.mode == SUBMODULE]
    touched = {*history.modified(), *_behind_links(history.root, index), *new}
    unstaged = touched.difference(submodules)
    paths = sorted(unstaged.union(_differing(old, index)))
    before = history.entries(old, paths)
    after = history.entries(index, paths)
    for path in unstaged:
        if not filtered.is_behind_pointer(history.root, path, after[path]):
            after[path] = _as_stored(history, path, before[path])
    pairs = {path: (before[path], after[path]) for path in paths if before[path] != after[path]}
    for path in submodules:
        inside = _inside_submodule(history.root, path, old.get(path))
        if inside is not None:  # its files take the place of the line that names its commit
            pairs.pop(path, None)
            pairs.update(inside)
    return pairs


def _differing(old: StoredFiles, new: StoredFiles) -> list[str]:
    return [path for path in {**old, **new} if old.get(path) != new.get(path)]


def _behind_links(root: str, tracked: Collection[str]) -> list[str]:
    """Returns the files whose folder has become a link, through which git sees no change."""
    parents = {posixpath.dirname(path) for path in tracked}
    folders = {folder for parent in parents for folder in folders_above(f"{parent}/") if folder}
    links = tuple(f"{name}/" for name in folders if os.path.islink(os.path.join(root, name)))
    return [path for path in tracked if path.startswith(links)] if links else []


def untracked_files(history: History) -> list[str]:
    """Returns what is untracked, with the files of each nested repository."""
    paths = []
    for name in history.untracked():
        paths.append(name)
        if name.endswith("/"):
            paths += [name + path for path in list_files(os.path.join(history.root, name))]
    return paths


def _inside_submodule(root: str, path: str, old: StoredFile | None) -> Pairs | None:
    """Returns what differs in a submodule, or None if it is not checked out in the project."""
    inner = History(os.path.normpath(os.path.join(root, path)))
    if not (inner.exists and os.path.realpath(inner.root) == inner.root):
        return None
    base = inner.commit(old.id) if old else None
    untracked = [name for name in untracked_files(inner) if not is_cache(name)]
    new = set(untracked) - unkept.among(inner.root, untracked).files
    return {f"{path}/{name}": pair for name, pair in uncommitted(inner, base, new).items()}


def _as_stored(history: History, path: str, before: Entry) -> Entry:
    """Returns a working file without the line endings and mode that would not be committed."""
    entry = working_files.read(history.root, path)
    if entry is None:
        return None
    mode, data = entry
    if mode == SYMLINK:
        return entry
    old_mode, old_data = before or (PLAIN, None)
    if history.settings.get("core.filemode") in _OFF:
        mode = old_mode
    converts_endings = history.settings.get("core.autocrlf", "false") not in _OFF
    had_no_crlf = old_data is not None and b"\r\n" not in old_data
    if converts_endings and had_no_crlf and b"\0" not in data:
        data = data.replace(b"\r\n", b"\n")
    return mode, data
