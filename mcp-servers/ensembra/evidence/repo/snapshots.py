"""Snapshots of the working tree, in a repository of our own that reads no configuration but its own."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.plumbing import blobs, joined, listing, split
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import GitError, git, list_files
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
# This file outranks every .gitattributes, so bytes are stored as they are and only content says what is binary.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff\n"
# No ref leads to a snapshot, and undo needs it days later.
_CONFIGURATION = {"gc.pruneExpire": "never", "core.compression": "1", "core.protectNTFS": "false"}
_ISOLATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES": "",
    "GIT_LITERAL_PATHSPECS": "1",
}
MANY_FILES = 200  # from here on, one pack is much faster to write than a file for each object


class Trees:
    def __init__(self, project: Project) -> None:
        self._root, self._store = project.root, project.private("trees")
        self._lock = project.private("trees.lock")

    def git(self, *args: str, stdin: bytes = b"", index: str = "index") -> bytes:
        places = {"GIT_DIR": self._store, "GIT_WORK_TREE": self._root}
        env = {**_ISOLATION, **places, "GIT_INDEX_FILE": os.path.join(self._store, index)}
        try:
            return git(self._root, *args, stdin=stdin, env=env)
        except GitError as error:
            if not re.search(
                "bad object|not a tree|valid object name|not a git repository",
                str(error),
                re.IGNORECASE,
            ):
                raise
            raise GitError(
                "This run's snapshots are not here: the project has moved, or ENSEMBRA_HOME has changed. "
                "Put that back, or cancel the run and use `ensembra review`."
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with Lock(self._lock):
            attributes = os.path.join(self._store, "info", "attributes")
            if not os.path.exists(attributes):
                os.makedirs(self._store, 0o700, exist_ok=True)
                git(self._store, "init", "-q", "--bare", "--template=", env=_ISOLATION)
                for name, value in _CONFIGURATION.items():
                    self.git("config", name, value)
                write_atomic(attributes, _ATTRIBUTES)
            for name in ("index.lock", "edit.lock"):  # left by a git that was killed
                with suppress(FileNotFoundError):
                    os.remove(os.path.join(self._store, name))
            yield

    def snapshot(self, also: Iterable[str] = ()) -> str:
        """The project's files as they are now. `also` names ignored files to take in."""
        with self._writing():
            known, touched, wanted = self._survey()
            wanted.update(also)
            due = wanted & touched | wanted - known
            present = {path for path in due if working_files.mode_of(self._root, path)}
            gone = known - wanted | (due - present) & known
            if gone:
                self.git("update-index", "-z", "--force-remove", "--stdin", stdin=joined(gone))
            if present:
                packed = ["-c", "core.bigFileThreshold=1"] * (len(present) >= MANY_FILES)
                self.git(
                    *packed,
                    "update-index",
                    "-z",
                    "--add",
                    "--replace",
                    "--stdin",
                    stdin=joined(sorted(present)),
                )
            return self.git("write-tree").decode().strip()

    def _survey(self) -> tuple[set[str], set[str], set[str]]:
        """The files of the last snapshot, those of them touched since, and the project's files."""
        wanted: list[set[str]] = []

        def walk() -> None:
            with suppress(Exception):  # it is met again below, in the thread that can report it
                wanted.append(set(list_files(self._root)))

        walker = threading.Thread(target=walk)
        walker.start()
        known, touched = (
            set(split(self.git(*ask, "-z")))
            for ask in (["ls-files"], ["diff-files", "--name-only"])
        )
        walker.join()
        return known, touched, wanted[0] if wanted else set(list_files(self._root))

    def edited(self, tree: str, entries: Mapping[str, Entry]) -> str:
        """A tree like this one, with these entries put in or, for None, taken out."""
        if not entries and tree != EMPTY:
            return tree
        files = {path: entry for path, entry in entries.items() if entry}
        stream = b"".join(
            b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data)
            for _, data in files.values()
        )
        with self._writing():
            ids = self.git("fast-import", "--quiet", stdin=stream).decode().split() if files else []
            rows = [f"0 {'0' * 40}\t{path}" for path in entries if path not in files]
            rows += [
                f"{mode} {name}\t{path}" for (path, (mode, _)), name in zip(files.items(), ids)
            ]
            self.git("read-tree", tree, index="edit")
            self.git("update-index", "-z", "--index-info", stdin=joined(rows), index="edit")
            return self.git("write-tree", index="edit").decode().strip()

    def statuses(self, before: str, after: str) -> dict[str, str]:
        """For each path that differs, git's letter: A added, D deleted, M or T modified."""
        rows = (
            split(self.git("diff-tree", "-r", "-z", "--name-status", before, after))
            if before != after
            else []
        )
        return dict(zip(rows[1::2], rows[::2]))

    def changed(self, before: str, after: str) -> list[str]:
        return list(self.statuses(before, after))

    def entry(self, tree: str, path: str) -> Entry:
        """A file's git mode and exact bytes (a link's target), or None if the tree lacks it."""
        return self.entries(tree, [path])[path]

    def entries(self, tree: str, paths: Iterable[str]) -> dict[str, Entry]:
        wanted = list(paths)
        listed = listing(self.git, tree, *(wanted if len(wanted) == 1 else ())) if wanted else {}
        contents = blobs(self.git, (listed[path][1] for path in wanted if path in listed))
        return {
            path: (listed[path][0], contents[listed[path][1]]) if path in listed else None
            for path in wanted
        }
