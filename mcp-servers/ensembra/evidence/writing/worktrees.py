"""Git worktrees for workers. They belong to a repository of our own, so the user's gains no branch or entry."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import blobs, joined, split
from ensembra.evidence.repo.reader import SUBMODULE
from ensembra.evidence.repo.snapshots import Trees
from ensembra.evidence.repo.working_files import PLAIN, mode_of
from ensembra.evidence.writing.restore import Swap, read
from ensembra.git import OWN_FOLDER, git
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

# Inside the project and outside .claude, because anywhere else the host asks the user about every edit.
FOLDER = ".ensembra-workers"
_HIDE_ALL = (PLAIN, b"*\n")
_AUTHOR = {
    f"GIT_{who}_{what}": "Ensembra" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}
_START = "refs/ensembra/start"


def leftovers(project: Project) -> list[str]:
    """The runs for which worktrees were made here, and may still lie about."""
    folder = project.private("workers")
    return os.listdir(folder) if os.path.isdir(folder) else []


class Worktrees:
    def __init__(self, project: Project, run: str) -> None:
        self._root, self._store = project.root, project.private("workers", run)
        self._trees = Trees(project)
        self._kept = project.private("kept", run)
        self._shelf = os.path.join(project.root, FOLDER)
        self._folder = os.path.join(self._shelf, run)

    def path(self, name: object) -> str:
        return os.path.join(self._folder, str(name))

    def exists(self, number: int) -> bool:
        return os.path.isfile(os.path.join(self.path(number), ".git"))

    def _is_ours(self) -> bool:
        return os.path.realpath(self._folder) == self._folder

    def create(self, count: int) -> None:
        """Each starts as the project's files are now, committed or not."""
        if not self._is_ours() or read(self._root, f"{FOLDER}/.gitignore") not in (None, _HIDE_ALL):
            raise EnsembraError(f"{FOLDER} is a link, or is not Ensembra's")
        self.remove(for_good=True)
        write_atomic(os.path.join(self._shelf, ".gitignore"), _HIDE_ALL[1])
        git(self._root, "init", "-q", "--bare", "--template=", "--object-format=sha1", self._store)
        tree = self._trees.snapshot()
        snapshots = self._trees.git("rev-parse", "--absolute-git-dir").rstrip(b"\n")
        for name, content in {
            "objects/info/alternates": snapshots + b"/objects\n",
            "info/attributes": b"* -text -filter -ident -working-tree-encoding\n",
            "info/exclude": f"/{OWN_FOLDER}/\n__pycache__/\nnode_modules/\n".encode(),
        }.items():
            write_atomic(os.path.join(self._store, name), content)
        env = {"GIT_DIR": self._store, **_AUTHOR}
        start = (
            git(self._store, "commit-tree", "-m", "The project before Execute", tree, env=env)
            .decode()
            .strip()
        )
        git(self._store, "update-ref", _START, start, env=env)
        numbers = range(1, count + 1)
        for number in numbers:
            add = ("worktree", "add", "-q", "--detach", "--no-checkout", self.path(number), start)
            git(self._store, *add, env=env)
        with ThreadPoolExecutor() as pool:
            list(
                pool.map(
                    lambda number: self._git(number, "read-tree", "--reset", "-u", start), numbers
                )
            )

    def _git(self, number: int, *args: str, stdin: bytes = b"") -> bytes:
        env = {
            "GIT_DIR": os.path.join(self._store, "worktrees", str(number)),
            "GIT_WORK_TREE": self.path(number),
        }
        return git(self.path(number), *args, stdin=stdin, env=env)

    def changes(self, number: int, planned: Iterable[str]) -> list[Swap]:
        """What a worker did. A file that the plan names counts even if it is ignored."""
        self._git(number, "add", "--all")
        named = [path for path in planned if mode_of(self.path(number), path)]
        self._git(number, "update-index", "-z", "--add", "--stdin", stdin=joined(named))
        rows = split(self._git(number, "diff-index", "--cached", "-z", "--no-renames", _START))
        raw = {path: fields.lstrip(":").split() for fields, path in zip(rows[::2], rows[1::2])}
        if any(fields[1] == SUBMODULE for fields in raw.values()):
            raise EnsembraError("it holds a repository of its own")
        sides = {
            path: ((old, old_id), (new, new_id))
            for path, (old, new, old_id, new_id, _) in raw.items()
        }
        contents = blobs(
            partial(self._git, number),
            (oid for pair in sides.values() for mode, oid in pair if int(mode)),
        )
        return [
            Swap(path, *((mode, contents[oid]) if int(mode) else None for mode, oid in pair))
            for path, pair in sides.items()
        ]

    def patch(self, number: int) -> bytes:
        """The changes that `changes` last found, for `git apply`."""
        return self._git(number, "diff-index", "--cached", "--patch", "--binary", _START)

    def set_aside(self, number: int) -> str:
        """Moves a folder that git cannot read out of the project, whole, and returns where it is now."""
        os.makedirs(self._kept, exist_ok=True)
        return str(shutil.move(self.path(number), os.path.join(self._kept, str(number))))

    def remove(self, for_good: bool) -> None:
        """Until `for_good`, the ignore file stays, to hide what a worker that is still running may yet write."""
        for folder in (self._folder, self._store) if self._is_ours() else (self._store,):
            if os.path.isdir(folder):
                shutil.rmtree(folder, onerror=_insist)
        if not for_good:
            os.makedirs(self._store, exist_ok=True)
        elif read(self._root, f"{FOLDER}/.gitignore") == _HIDE_ALL and os.listdir(self._shelf) == [
            ".gitignore"
        ]:
            shutil.rmtree(self._shelf)


def _insist(remove: Callable[[str], object], path: str, error: object) -> None:
    """Git's objects are read-only, which stops Windows from deleting them. What still resists waits for a later run."""
    with suppress(OSError):
        if remove is os.unlink and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)
            os.unlink(path)
