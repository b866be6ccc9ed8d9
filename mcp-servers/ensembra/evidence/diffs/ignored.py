"""Watches what git ignores, so that no change hides there and nothing private comes out of it."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypedDict

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.git import OWN_FOLDER, split_nul
from ensembra.pipeline.risk.path_roles import is_cache, is_env

FILES_IN_A_FOLDER = 200  # how many are looked at in a folder that is newly ignored
_STAMP_LENGTH = 6  # too short to test a guessed password against
_MOST_BYTES_STAMPED = 1_000_000
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


class IgnoredRecord(TypedDict):
    """What was ignored at one moment. It is kept with a run, so its keys are a stored format."""

    at: float
    names: list[str]  # files, and folders with a closing `/`
    env: list[tuple[str, str]]  # for each environment file, its name and a stamp of its content
    excludes: str  # a stamp of the ignore rules that no snapshot holds


class Ignored:
    """The ignored files and folders as they are now. A folder's name ends in `/`."""

    def __init__(self, root: str, trees: Snapshots) -> None:
        self._root = root
        self._trees = trees
        self._history = History(root)
        git = self._history.git if self._history.exists else trees.git
        self._names = [
            name
            for name in split_nul(git(*_LIST_IGNORED))
            if not is_cache(name) and not f"{OWN_FOLDER}/".startswith(name)
        ]

    def record(self) -> IgnoredRecord:
        """Returns what the other methods take as `before`."""
        return {
            "at": time.time(),
            "names": self._names,
            "env": list(self._env_stamps().items()),
            "excludes": self._excludes_stamp(),
        }

    def _env_stamps(self) -> dict[str, str]:
        return {name: self._stamp(name) for name in self._names if is_env(name)}

    def _excludes_stamp(self) -> str:
        """Returns a stamp of the user's and the repository's rules outside the working tree."""
        if not self._history.exists:
            return ""
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        users_rules = os.path.expanduser(self._history.settings.get("core.excludesfile", usual))
        repositorys_rules = self._history.ask("rev-parse", "--git-path", "info/exclude") or ""
        # The project may name any file here, so only the fact of an edit is kept, never the text.
        return self._stamp(users_rules, repositorys_rules)

    def _stamp(self, *paths: str) -> str:
        """Returns a short hash that changes when one of the files does."""
        contents = [_start_of_file(os.path.join(self._root, path)) for path in paths]
        return hashlib.sha256(b"\0".join(contents)).hexdigest()[:_STAMP_LENGTH]

    def changed_env(self, before: IgnoredRecord) -> list[str]:
        """Returns the ignored environment files that have been added, changed or removed."""
        old = dict(before["env"])
        new = self._env_stamps()
        return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))

    def hidden(self, before: IgnoredRecord, tree: str) -> list[str]:
        """Returns the new files that only a rule made since `tree` ignores."""
        new_files = self._files_since(before)
        if not new_files:
            return []
        old_rules = self._trees.entries(tree, rule_files(new_files, ".gitignore"))
        # A `.gitignore` is itself a rule, so the old rules do not excuse a new one.
        others = [path for path in new_files if not path.endswith(".gitignore")]
        paths = sorted(new_files - ignored_by(others, old_rules))
        if paths and self._history.exists and before["excludes"] == self._excludes_stamp():
            # What no `.gitignore` hides falls under the user's own rules, which are as they were.
            new_rules = {name: working_files.read(self._root, name) for name in old_rules}
            return sorted(ignored_by(paths, new_rules).intersection(paths))
        return paths

    def _files_since(self, before: IgnoredRecord) -> set[str]:
        """Returns the files that are ignored now and were not then, without caches."""
        known = set(before["names"])
        files: set[str] = set()
        for name in self._names:
            if _is_among(name, known) or name.startswith(OWN_FOLDER):
                continue
            if name.endswith("/"):
                files.update(islice(self._walk(name), FILES_IN_A_FOLDER))
            else:
                files.add(name)
        return {path for path in files if not is_cache(path)}

    def _walk(self, top: str) -> Iterator[str]:
        """Yields the files under a folder, in a fixed order."""
        for folder, children, files in os.walk(os.path.join(self._root, top)):
            children[:] = sorted(
                child for child in children if child != ".git" and not is_cache(f"{child}/")
            )
            relative = os.path.relpath(folder, self._root).replace(os.sep, "/")
            for file in sorted(files):
                yield f"{relative}/{file}"


def uncovered(root: str, before: IgnoredRecord, added: Iterable[str]) -> list[str]:
    """Returns the files that only look new: they were there, ignored, and a rule has gone."""
    names = set(before["names"])

    def was_there(path: str) -> bool:
        if not (_is_among(path, names) and working_files.mode_of(root, path)):
            return False
        # Of an ignored folder only the name was recorded, so a file in one is judged by its age.
        return path in names or os.lstat(os.path.join(root, path)).st_ctime < before["at"]

    return [path for path in added if was_there(path)]


def _is_among(path: str, names: set[str]) -> bool:
    """Tells whether the path, or a folder above it, is one of the names."""
    return path in names or any(f"{folder}/" in names for folder in folders_above(path))


def _start_of_file(full: str) -> bytes:
    if not (os.path.isfile(full) and os.access(full, os.R_OK)):
        return b""
    with open(full, "rb") as file:
        return file.read(_MOST_BYTES_STAMPED)
