"""Reads the project's own repository: ids, listings and raw contents. Nothing here writes to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.plumbing import (
    IndexRow,
    StoredFiles,
    index_files,
    index_rows,
    read_entries,
    tree_files,
)
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.git import (
    SUBMODULE,
    GitError,
    Setting,
    git,
    is_repository,
    own_folder,
    read_configuration,
    split_nul,
    without_programs,
    without_worktrees,
)

_FULL_STAT_CHECK = {"core.trustctime": "true", "core.checkStat": "default"}
_FLAGS_IN_THE_INDEX = r"(?s)([^\0]*)\0.*?flags: ([0-9a-f]+)\n"
_INTENT_TO_ADD = 1 << 29


class History:
    """One look at a repository. Its configuration, index and short answers are read once."""

    def __init__(self, root: str, index: str = "") -> None:
        """Takes `index` in place of the usual one, for the index that git handed to a hook."""
        self.root = root
        self.exists = is_repository(root)
        self._env = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
        self._answers: dict[tuple[str, ...], str | None] = {}
        if index:
            self._env["GIT_INDEX_FILE"] = index

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.root, *args, stdin=stdin, env=self._env)

    def ask(self, *args: str) -> str | None:
        """Returns a one-line answer, or None where git has none."""
        if self.exists and args not in self._answers:
            try:
                self._answers[args] = os.fsdecode(self.git(*args)).strip()
            except GitError:
                self._answers[args] = None
        return self._answers.get(args)

    def commit(self, name: str = "HEAD") -> str | None:
        """Returns the id of the commit that a name stands for, if there is one."""
        if "\0" in name:
            return None
        found = self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return found if found and found.isalnum() else None

    @cached_property
    def git_folder(self) -> str:
        output = self.git("rev-parse", "--absolute-git-dir")
        return os.path.realpath(os.fsdecode(output).rstrip("\n"))

    @cached_property
    def configuration(self) -> list[Setting]:
        return read_configuration(self.root)

    @cached_property
    def settings(self) -> dict[str, str]:
        """Returns the value that counts for each key."""
        return {setting.key: setting.value for setting in self.configuration}

    def strict_environment(self, settings: Mapping[str, str]) -> dict[str, str]:
        """Returns variables that hold git to this repository and these settings, with no filter."""
        return {
            "GIT_DIR": self.git_folder,
            "GIT_WORK_TREE": self.root,
            **without_programs(self.configuration, settings, strict=True),
        }

    def files(self, commit: str | None, *paths: str) -> StoredFiles:
        """Returns a commit's files: those at the given paths, or else all."""
        return tree_files(self.git, commit, *paths) if commit else {}

    @cached_property
    def _index(self) -> list[IndexRow]:
        return index_rows(self.git)

    def staged(self) -> StoredFiles:
        return index_files(self._index)

    def conflicts(self) -> list[str]:
        return [row.path for row in self._index if row.in_conflict]

    def announced(self) -> set[str]:
        """Returns the files of `git add --intent-to-add`, which look empty and are not staged."""
        listing = os.fsdecode(self.git("ls-files", "-z", "--debug"))
        rows = re.findall(_FLAGS_IN_THE_INDEX, listing)
        return {path for path, flags in rows if int(flags, 16) & _INTENT_TO_ADD}

    def modified(self) -> set[str]:
        """Returns tracked files that may differ from the index, and any that git does not watch."""
        # Looking at a file would run its filter.
        env = {**self._env, **self.strict_environment(_FULL_STAT_CHECK)}
        reported = split_nul(git(self.root, "ls-files", "-z", "--modified", env=env))
        unwatched = [
            row.path
            for row in self._index
            if not row.watched and working_files.mode_of(self.root, row.path)
        ]
        return {*reported, *unwatched, *self.conflicts()}

    def untracked(self) -> list[str]:
        """Returns the untracked files. A nested repository is one name, ending in `/`.

        Linked worktrees and Ensembra's own folder are left out.
        """
        names = split_nul(self.git("ls-files", "-z", "--others", "--exclude-standard"))
        own = own_folder(self.root) + "/"
        return [name for name in without_worktrees(self.root, names) if not name.startswith(own)]

    def entries(self, files: StoredFiles, paths: list[str]) -> dict[str, Entry]:
        """Returns what `files` has at each path. A submodule is a line that names its commit."""
        entries = read_entries(self.git, files, paths)
        for path in paths:
            file = files.get(path)
            if file and file.mode == SUBMODULE:
                entries[path] = commit_line(file.id)
        return entries


def commit_line(commit: str) -> Entry:
    """Returns the file that stands for a submodule at a commit."""
    return PLAIN, f"Subproject commit {commit}\n".encode()


def untracked_among(root: str, paths: Iterable[str]) -> set[str]:
    """Returns the paths that the nearest repository has neither in its index nor in HEAD."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        by_folder.setdefault(path.rpartition("/")[0], []).append(path)
    tracked: dict[str, set[str]] = {}  # by the repository's folder, with a closing `/`
    found: set[str] = set()
    for inside in by_folder.values():
        above = folders_above(inside[0])
        nested = [name for name in above if is_repository(os.path.join(root, name))]
        start = f"{nested[-1]}/" if nested else ""
        if start not in tracked:
            tracked[start] = _tracked(History(os.path.normpath(os.path.join(root, start))))
        found.update(path for path in inside if path.removeprefix(start) not in tracked[start])
    return found


def _tracked(history: History) -> set[str]:
    head = history.commit()
    # Without a commit, this may be a `.git` that git cannot read.
    if not (head or history.ask("rev-parse", "--git-dir")):
        return set()
    return {*history.staged(), *history.files(head)}
