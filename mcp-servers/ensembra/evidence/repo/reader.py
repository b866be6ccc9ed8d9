"""Reads the project's own repository: ids, listings and raw contents. Nothing here writes to it."""

from __future__ import annotations

import os
from functools import cached_property

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.plumbing import Listing, blobs, listing, split
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.git import GitError, git

SUBMODULE = "160000"


class History:
    def __init__(self, root: str, index: str = "") -> None:
        """`index` is the one that git handed to a hook."""
        self.root, self.exists = root, os.path.exists(os.path.join(root, ".git"))
        self._env = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
        self._env.update({"GIT_INDEX_FILE": index} if index else {})

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.root, *args, stdin=stdin, env=self._env)

    def ask(self, *args: str) -> str | None:
        """A one-line answer, or None where git has none."""
        try:
            return os.fsdecode(self.git(*args)).strip() if self.exists else None
        except GitError:
            return None

    def commit(self, name: str = "HEAD") -> str | None:
        found = (
            None
            if "\0" in name
            else self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
        )
        return found if found and found.isalnum() else None

    @cached_property
    def folder(self) -> str:
        return os.path.realpath(
            os.fsdecode(self.git("rev-parse", "--absolute-git-dir")).rstrip("\n")
        )

    @cached_property
    def configuration(self) -> dict[str, str]:
        rows = (row.partition("\n") for row in split(self.git("config", "-z", "--list")))
        return {name: value if given else "true" for name, given, value in rows}

    def files(self, commit: str | None, *paths: str) -> Listing:
        return listing(self.git, commit, *paths) if commit else {}

    @cached_property
    def _index(self) -> list[tuple[list[str], str]]:
        rows = (row.partition("\t") for row in split(self.git("ls-files", "-z", "--stage", "-v")))
        return [(about.split(), path) for about, _, path in rows]

    def staged(self) -> Listing:
        return {path: (mode, name) for (_, mode, name, _), path in self._index}

    def conflicts(self) -> list[str]:
        return [path for (*_, stage), path in self._index if stage != "0"]

    def modified(self) -> set[str]:
        """Tracked files that may differ from the index, with those that git was told not to look at."""
        # Looking at a file would run its filter. The user's own filters, such as LFS, write to the repository.
        drivers = {
            name.rpartition(".")[0] for name in self.configuration if name.startswith("filter.")
        }
        off = {
            f"{driver}.{key}": "" for driver in drivers for key in ("clean", "process", "required")
        }
        settings = {**off, "core.trustctime": "true", "core.checkStat": "default"}
        env = {
            "GIT_DIR": self.folder,
            "GIT_WORK_TREE": self.root,
            "GIT_CONFIG_COUNT": str(len(settings)),
        }
        for number, (name, value) in enumerate(settings.items()):
            env.update({f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value})
        seen = split(git(self.root, "ls-files", "-z", "--modified", env={**self._env, **env}))
        unwatched = [
            path
            for (tag, *_), path in self._index
            if tag != "H" and working_files.mode_of(self.root, path)
        ]
        return {*seen, *unwatched, *self.conflicts()}

    def untracked(self) -> list[str]:
        """A nested repository is one name, ending in `/`."""
        return split(self.git("ls-files", "-z", "--others", "--exclude-standard"))

    def entries(self, files: Listing, paths: list[str]) -> dict[str, Entry]:
        """A submodule reads as a line that names its commit."""
        found = {path: files[path] for path in paths if path in files}
        contents = blobs(self.git, (name for mode, name in found.values() if mode != SUBMODULE))
        read = {
            path: (PLAIN, f"Subproject commit {name}\n".encode())
            if mode == SUBMODULE
            else (mode, contents[name])
            for path, (mode, name) in found.items()
        }
        return {path: read.get(path) for path in paths}
