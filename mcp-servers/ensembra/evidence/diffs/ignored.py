"""Watches what git ignores, so that a change cannot hide there and nothing private comes out from there."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import split
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.evidence.repo.snapshots import Trees
from ensembra.git import OWN_FOLDER
from ensembra.json_schema import Json
from ensembra.pipeline.risk.path_roles import is_cache, is_env

FILES_IN_A_FOLDER = 200


class Ignored:
    """The ignored files and folders as they are now. A folder's name ends in `/`."""

    def __init__(self, root: str, trees: Trees) -> None:
        self._root, self._trees, self._history = root, trees, History(root)
        git = self._history.git if self._history.exists else trees.git
        listed = split(
            git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        )
        self._names = [
            name for name in listed if not is_cache(name) and not f"{OWN_FOLDER}/".startswith(name)
        ]

    def record(self) -> Json:
        """What the other methods take as `before`."""
        return {
            "at": time.time(),
            "names": self._names,
            "env": self._env_stamps(),
            "excludes": self._excludes(),
        }

    def _env_stamps(self) -> list[list[str]]:
        """Too short to test a guessed password against."""
        files = ((name, os.path.join(self._root, name)) for name in self._names if is_env(name))
        return [[name, hashlib.sha256(_content(full)).hexdigest()[:6]] for name, full in files]

    def _excludes(self) -> str:
        """The rules that no snapshot holds."""
        if not self._history.exists:
            return ""
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        files = (
            os.path.expanduser(self._history.configuration.get("core.excludesfile", usual)),
            self._history.ask("rev-parse", "--git-path", "info/exclude") or "",
        )
        # The project may name any file here, so only the fact of an edit is kept, never the text.
        return hashlib.sha256(
            b"\0".join(_content(os.path.join(self._root, name)) for name in files)
        ).hexdigest()[:6]

    def changed_env(self, before: Json) -> list[str]:
        old, new = dict(before["env"]), dict(self._env_stamps())
        return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))

    def hidden(self, before: Json, tree: str) -> list[str]:
        """New files that only a rule made since `tree` ignores."""
        known = set(before["names"])
        fresh = [
            name
            for name in self._names
            if not _among(name, known) and not name.startswith(OWN_FOLDER)
        ]
        paths = list(
            {path: None for name in fresh for path in self._files_in(name) if not is_cache(path)}
        )
        if not paths:
            return []
        rules = self._trees.entries(tree, rule_files(paths, ".gitignore"))
        paths = sorted(
            set(paths) - ignored_by([p for p in paths if not p.endswith(".gitignore")], rules)
        )
        if paths and self._history.exists and before["excludes"] == self._excludes():
            now = {name: working_files.read(self._root, name) for name in rules}
            by_files = ignored_by(
                paths, now
            )  # the rest fall under the user's own rules, which are as they were
            return [path for path in paths if path in by_files]
        return paths

    def _files_in(self, name: str) -> Iterable[str]:
        return islice(self._walk(name), FILES_IN_A_FOLDER) if name.endswith("/") else [name]

    def _walk(self, name: str) -> Iterator[str]:
        for folder, inner, files in os.walk(os.path.join(self._root, name)):
            inner[:] = sorted(
                child for child in inner if child != ".git" and not is_cache(f"{child}/")
            )
            above = os.path.relpath(folder, self._root).replace(os.sep, "/")
            yield from (f"{above}/{file}" for file in sorted(files))


def uncovered(root: str, before: Json, added: Iterable[str]) -> list[str]:
    """Files that only look new: they were there, ignored, and a rule has gone."""
    names = set(before["names"])
    inside = (path for path in added if _among(path, names) and working_files.mode_of(root, path))
    return [
        path
        for path in inside
        if path in names or os.lstat(os.path.join(root, path)).st_ctime < before["at"]
    ]


def _among(path: str, names: set[str]) -> bool:
    return any(
        name in names for name in (path, *(f"{folder}/" for folder in folders_above(path)))
    )


def _content(full: str) -> bytes:
    if not (os.path.isfile(full) and os.access(full, os.R_OK)):
        return b""
    with open(full, "rb") as file:
        return file.read(1_000_000)
