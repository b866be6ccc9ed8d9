"""Snapshots of the working tree, in a repository of our own, so the user's index is never touched."""

from __future__ import annotations

import os

from ensembra.git import git, list_files
from ensembra.redact import is_secret_file
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project


class Trees:
    def __init__(self, project: Project) -> None:
        self._root, self._store = project.root, project.private("trees")
        self._lock = project.private("trees.lock")

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self._root, *args, stdin=stdin, env={"GIT_DIR": self._store, "GIT_WORK_TREE": self._root})

    def snapshot(self) -> str:
        with Lock(self._lock):
            if not os.path.isdir(self._store):
                git(self._root, "init", "-q", "--bare", "--template=", self._store)
                write_atomic(os.path.join(self._store, "info", "attributes"), "* -text -filter -ident\n")
            paths = self._git("ls-files", "-z") + b"".join(os.fsencode(p) + b"\0" for p in list_files(self._root))
            self._git("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=paths)
            return self._git("write-tree").decode().strip()

    def changed(self, before: str, after: str) -> list[str]:
        return os.fsdecode(self._git("diff-tree", "-r", "-z", "--name-only", before, after)).split("\0")[:-1]

    def entry(self, tree: str, path: str) -> tuple[str, bytes] | None:
        """A file's git mode and exact bytes (a link's target), or None if the tree lacks it."""
        row = self._git("ls-tree", "-z", tree, "--", f":(literal){path}").split(None, 3)
        return (row[0].decode(), self._git("cat-file", "blob", row[2].decode())) if row[1:2] == [b"blob"] else None

    def patch(self, before: str, after: str, path: str) -> str:
        if is_secret_file(path):
            return f"{path} changed. It holds secrets, so it is not shown.\n"
        return self._git("diff-tree", "-p", "-U10", before, after, "--", f":(literal){path}").decode("utf-8", "replace")
