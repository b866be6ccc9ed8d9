"""Snapshots of the working tree, in a repository of our own that reads no other configuration."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from ensembra.evidence.repo import unkept, working_files
from ensembra.evidence.repo.plumbing import (
    Difference,
    contents_of,
    differences,
    read_entries,
    tree_files,
    update_index,
)
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import GitError, git, join_nul, list_files, split_nul
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # the tree with no files
EMPTY_FILE = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
# These outrank every .gitattributes, so bytes are stored as they are and only content says what is
# binary.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff\n"
_CONFIGURATION = {
    "gc.pruneExpire": "never",  # no ref leads to a snapshot, and undo needs it days later
    "core.compression": "1",
    "core.protectNTFS": "false",
}
_ISOLATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",  # a lost store is known by git's words
}
_SNAPSHOT_INDEX = "index"  # holds the last snapshot, so that the next reads only what was touched
_EDIT_INDEX = "edit"
_SIGNS_OF_A_LOST_STORE = "(?i)bad object|not a tree|valid object name|not a git repository"
_RETRIES = 4
MANY_FILES = 200  # from here on, one pack is much faster to write than a file for each object
_INTO_ONE_PACK = "core.bigFileThreshold=1"  # big files go straight into a pack
# By the store and the two trees. One step compares a pair many times, and trees never change.
_last_comparison: dict[tuple[str, str, str], bytes] = {}


class Snapshot(NamedTuple):
    tree: str
    unkept: dict[str, str]  # the stamps of what it left out: large data and virtual environments


class _Survey(NamedTuple):
    known: set[str]  # the files of the last snapshot
    touched: set[str]  # those of them that have been touched since
    listed: set[str]  # the project's files now


class Snapshots:
    """The store of one project's snapshots, each of which is known by the id of its tree."""

    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._store = project.private("trees")
        self._lock = project.private("trees.lock")

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        index: str = _SNAPSHOT_INDEX,
        settings: Sequence[str] = (),
    ) -> bytes:
        env = {
            **_ISOLATION,
            "GIT_DIR": self._store,
            "GIT_WORK_TREE": self._root,
            "GIT_INDEX_FILE": os.path.join(self._store, index),
        }
        try:
            return git(self._root, *args, stdin=stdin, env=env, settings=settings)
        except GitError as error:
            if not re.search(_SIGNS_OF_A_LOST_STORE, str(error)):
                raise
            raise GitError(
                "missing-snapshots",
                "This run's snapshots are not here: the project has moved, or ENSEMBRA_HOME has "
                "changed. Put that back, or cancel the run and use `ensembra review`.",
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Locks the store, and creates it if this is its first use."""
        with Lock(self._lock):
            attributes = os.path.join(self._store, "info", "attributes")
            if not os.path.exists(attributes):
                os.makedirs(self._store, 0o700, exist_ok=True)
                git(self._store, "init", "-q", "--bare", "--template=", env=_ISOLATION)
                for key, value in _CONFIGURATION.items():
                    self.git("config", key, value)
                write_atomic(attributes, _ATTRIBUTES)
            for index in (_SNAPSHOT_INDEX, _EDIT_INDEX):
                with suppress(FileNotFoundError):  # only a git that was killed leaves its lock
                    os.remove(os.path.join(self._store, f"{index}.lock"))
            yield

    def snapshot(self) -> str:
        """Stores the project's files as they are now, and returns their tree."""
        return self.take().tree

    def take(self, also: Iterable[str] = ()) -> Snapshot:
        """Stores the project's files as they are now, with the ignored files in `also`."""
        extra = set(also)
        for _ in range(_RETRIES):
            with suppress(GitError):  # git gives up on a file that is rewritten while it reads
                return self._take(extra)
        return self._take(extra)

    def _take(self, also: set[str]) -> Snapshot:
        with self._writing():
            known, touched, listed = self._survey()
            wanted = listed | also
            stale = (wanted & touched) | (wanted - known)
            bulk = unkept.among(self._root, stale)
            present = {
                path for path in stale - bulk.files if working_files.mode_of(self._root, path)
            }
            gone = (known - wanted) | (known & (stale - present))
            if gone:
                self.git("update-index", "-z", "--force-remove", "--stdin", stdin=join_nul(gone))
            if present:
                self._add(sorted(present))
            return Snapshot(self.git("write-tree").decode().strip(), bulk.stamps)

    def _add(self, paths: list[str]) -> None:
        words = ["update-index", "-z", "--add", "--remove", "--replace", "--stdin"]
        settings = [_INTO_ONE_PACK] if len(paths) >= MANY_FILES else []
        self.git(*words, stdin=join_nul(paths), settings=settings)

    def _survey(self) -> _Survey:
        """Lists the project in a second thread while git compares it with the last snapshot."""
        listed: list[str] | None = None

        def list_project() -> None:
            nonlocal listed
            with suppress(Exception):  # it is met again below, in the thread that can report it
                listed = list_files(self._root)

        lister = threading.Thread(target=list_project)
        lister.start()
        known = split_nul(self.git("ls-files", "-z"))
        touched = split_nul(self.git("diff-files", "--name-only", "-z"))
        lister.join()
        if listed is None:
            listed = list_files(self._root)
        return _Survey(set(known), set(touched), set(listed))

    def store_edited(self, tree: str, entries: Mapping[str, Entry]) -> str:
        """Stores and returns a tree like this one, with entries put in or, for None, taken out."""
        if not entries and tree != EMPTY:
            return tree
        in_edit_index = partial(self.git, index=_EDIT_INDEX)
        with self._writing():
            ids = self._store_blobs(contents_of(entries))
            in_edit_index("read-tree", tree)
            update_index(in_edit_index, entries, ids, id_length=len(EMPTY))
            return in_edit_index("write-tree").decode().strip()

    def _store_blobs(self, contents: list[bytes]) -> list[str]:
        """Stores the contents, and returns their ids in the same order."""
        if not contents:
            return []
        stream = b"".join(
            b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data) for data in contents
        )
        return self.git("fast-import", "--quiet", stdin=stream).decode().split()

    def differences(self, before: str, after: str) -> list[Difference]:
        if before == after:
            return []
        question = (self._store, before, after)
        output = _last_comparison.get(question)
        if output is None:
            output = self.git("diff-tree", "-r", "-z", "--raw", before, after)
            _last_comparison.clear()
            _last_comparison[question] = output
        return list(differences(output))

    def statuses(self, before: str, after: str) -> dict[str, str]:
        """Returns git's letter for each path that differs: A added, D deleted, M or T modified."""
        return {row.path: row.letter for row in self.differences(before, after)}

    def changed(self, before: str, after: str) -> list[str]:
        """Returns the paths that differ between two trees."""
        return list(self.statuses(before, after))

    def entry(self, tree: str, path: str) -> Entry:
        """Returns a file's mode and exact bytes (a symlink's target), or None if there is none."""
        return self.entries(tree, [path])[path]

    def entries(self, tree: str, paths: Iterable[str]) -> dict[str, Entry]:
        wanted = list(paths)
        if not wanted:
            return {}
        # Many paths might not fit on a command line, so the whole tree is listed for them.
        only = wanted if len(wanted) == 1 else []
        return read_entries(self.git, tree_files(self.git, tree, *only), wanted)
