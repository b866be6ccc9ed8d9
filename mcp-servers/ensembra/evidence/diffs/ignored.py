"""Watches what git ignores, so that no change hides there and nothing private comes out of it."""

from __future__ import annotations

import hashlib
import os
import posixpath
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypedDict

from ensembra.evidence.diffs.ignored_source import may_be_work, says_it_is_generated
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import is_among
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.unkept import Environments
from ensembra.git import is_repository, own_folder, split_nul
from ensembra.pipeline.risk.path_roles import is_cache, is_env, is_source

FILES_IN_A_FOLDER = 200  # how many are looked at in a folder that is newly ignored
UNCOVERED = "it was ignored"
_UNCOVERED_AND_EDITED = "it was ignored, and has been edited"
_INSTALLED = (".dist-info", ".egg-info")
_CLOCK_SLACK = 2  # seconds; some file systems keep no finer time
_STAMP_LENGTH = 6  # too short to test a guessed password against
_MOST_BYTES_STAMPED = 1_000_000
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


class _IgnoredRecord(TypedDict):
    at: float
    names: list[str]  # files, and folders with a closing `/`
    env: list[tuple[str, str]]  # for each environment file, its name and a stamp of its content
    excludes: str  # a stamp of the ignore rules that no snapshot holds


class IgnoredRecord(_IgnoredRecord, total=False):
    """What was ignored at one moment. It is kept with a run, so its keys are a stored format."""

    sources: dict[str, str]  # for each source file that may be work, a stamp of its size and age


class Ignored:
    """The ignored files and folders as they are now. A folder's name ends in `/`."""

    def __init__(self, root: str, trees: Snapshots) -> None:
        self._root = root
        self._trees = trees
        self._history = History(root)
        git = self._history.git if self._history.exists else trees.git
        self._own = f"{own_folder(root)}/"
        self._environments = Environments(root)
        self._names = [
            name
            for name in split_nul(git(*_LIST_IGNORED))
            if not is_cache(name) and not self._own.startswith(name)
        ]

    def record(self) -> IgnoredRecord:
        """Returns what the other methods take as `before`."""
        return {
            "at": time.time(),
            "names": self._names,
            "env": list(self._env_stamps().items()),
            "excludes": self._excludes_stamp(),
            "sources": self.sources(),
        }

    def sources(self) -> dict[str, str]:
        """Returns a stamp of each ignored source file that somebody may have written by hand."""
        files = []
        for name in filter(may_be_work, self._names):
            inside = list(islice(self._walk(name), FILES_IN_A_FOLDER))
            # So many files, or a package's records among them, come from a build or an installer.
            is_installed = any(posixpath.dirname(path).endswith(_INSTALLED) for path in inside)
            if len(inside) < FILES_IN_A_FOLDER and not is_installed:
                files += inside
        found = [path for path in files if is_source(path) and may_be_work(path)]
        return {
            path: working_files.stamp(self._root, path)
            for path in found
            if not says_it_is_generated(self._root, path)
        }

    def sources_since(self, before: IgnoredRecord) -> tuple[list[str], list[str]]:
        """Returns the ignored source files that are new, and those that have been edited."""
        old = before.get("sources", {})
        changed = [path for path, stamp in self.sources().items() if old.get(path) != stamp]
        # A file is on no record if its folder was too full then. Its age tells.
        since = before["at"] - _CLOCK_SLACK
        recent = [path for path in changed if working_files.saved_at(self._root, path) >= since]
        return [path for path in recent if path not in old], [
            path for path in changed if path in old
        ]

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
            if is_among(name, known) or name.startswith(self._own):
                continue
            files.update(islice(self._walk(name), FILES_IN_A_FOLDER))
        return {path for path in files if not is_cache(path)}

    def _walk(self, name: str) -> Iterator[str]:
        """Yields the file, or those under the folder, in a fixed order.

        Caches, virtual environments and other repositories are passed over.
        """
        if is_cache(name) or self._environments.around(name):
            return
        full = os.path.join(self._root, name)
        if not name.endswith("/"):
            yield name
        elif os.access(full, os.R_OK | os.X_OK) and not is_repository(full):
            with os.scandir(full) as items:
                children = {item.name: item.is_dir(follow_symlinks=False) for item in items}
            for child, is_folder in sorted(children.items()):
                yield from self._walk(f"{name}{child}/" if is_folder else name + child)


def uncovered(root: str, before: IgnoredRecord, added: Iterable[str]) -> dict[str, str]:
    """Returns the files that only look new, and why. They were there, and their rule has gone."""
    names = set(before["names"])

    def was_there(path: str) -> bool:
        if not (is_among(path, names) and working_files.mode_of(root, path)):
            return False
        # Of an ignored folder only the name was recorded, so a file in one is judged by its age.
        return path in names or os.lstat(os.path.join(root, path)).st_ctime < before["at"]

    def why(path: str) -> str:
        is_edited = working_files.saved_at(root, path) >= before["at"]
        return _UNCOVERED_AND_EDITED if is_edited else UNCOVERED

    return {path: why(path) for path in added if was_there(path)}


def _start_of_file(full: str) -> bytes:
    if not (os.path.isfile(full) and os.access(full, os.R_OK)):
        return b""
    with open(full, "rb") as file:
        return file.read(_MOST_BYTES_STAMPED)
