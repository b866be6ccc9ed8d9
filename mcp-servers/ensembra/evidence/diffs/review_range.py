"""What a review looks at: uncommitted work, the staged changes, a branch or a range."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable

from ensembra.errors import EnsembraError
from ensembra.evidence.diffs import filtered
from ensembra.evidence.repo import unkept, working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import StoredFile, StoredFiles
from ensembra.evidence.repo.reader import History, commit_line
from ensembra.evidence.repo.working_files import PLAIN, SYMLINK, Entry
from ensembra.git import SUBMODULE, list_files
from ensembra.pipeline.risk.path_roles import is_cache

Pairs = dict[str, tuple[Entry, Entry]]  # by path: before and after
_OFF = ("false", "no", "off", "0")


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
    if os.path.isfile(index) and os.path.dirname(index) == history.git_folder:
        return History(root, index)
    return history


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
    if tip is None and any(entry and not entry[1] for entry in after.values()):
        after.update(dict.fromkeys(history.announced()))
    return {path: (before[path], after[path]) for path in paths if before[path] != after[path]}


def uncommitted(history: History, base: str | None, new: Iterable[str]) -> Pairs:
    """Returns what differs from a commit to the tracked working files and those in `new`."""
    old = history.files(base)
    index = history.staged()
    submodules = [path for path, file in index.items() if file.mode == SUBMODULE]
    touched = {*history.modified(), *_behind_links(history.root, index), *new}
    unstaged = touched.difference(submodules)
    converted = _with_converted_endings(history, unstaged)
    paths = sorted(unstaged.union(_differing(old, index)))
    before = history.entries(old, paths)
    after = history.entries(index, paths)
    for path in unstaged:
        if not filtered.is_behind_pointer(history.root, path, after[path]):
            after[path] = _as_stored(history, path, before[path], path in converted)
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
    pairs: Pairs = {}
    if old and old.mode == SUBMODULE and base is None:
        # It lacks that commit, as after a pull. Against none, its every file would look new.
        base = inner.commit()
        name = f"{path} (submodule commit)"  # no tree holds a file and a folder of one name
        pairs[name] = (commit_line(old.id), commit_line(base) if base else None)
    untracked = [name for name in untracked_files(inner) if not is_cache(name)]
    new = set(untracked) - unkept.among(inner.root, untracked).files
    pairs.update({f"{path}/{name}": pair for name, pair in uncommitted(inner, base, new).items()})
    return pairs


def _with_converted_endings(history: History, paths: Collection[str]) -> set[str]:
    """Returns the files whose CRLF git stores as LF, by their attributes or else its setting."""
    by_default = history.settings.get("core.autocrlf", "false").lower() not in _OFF
    said = filtered.attributes(history, paths, "text", "eol")
    as_they_are = {path for path in said if said[path].get("text") == "unset"}
    return set(paths if by_default else said) - as_they_are


def _as_stored(history: History, path: str, before: Entry, converts_endings: bool) -> Entry:
    """Returns a working file without the line endings and mode that would not be committed."""
    entry = working_files.read(history.root, path)
    if entry is None:
        return None
    mode, data = entry
    if mode == SYMLINK:
        return entry
    old_mode, old_data = before or (PLAIN, b"")
    if history.settings.get("core.filemode") in _OFF:
        mode = old_mode
    if converts_endings and b"\r\n" not in old_data and b"\0" not in data:
        data = data.replace(b"\r\n", b"\n")
    return mode, data
