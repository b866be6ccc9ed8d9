"""Git worktrees for workers.

They belong to a repository of our own, so the user's gains no branch or entry.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import count
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import ABSENT, Git, StoredFile, differences, read_both_sides
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import PLAIN, Entry, mode_of
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.surroundings import (
    LIST_IGNORED,
    WORKERS_FOLDER,
    is_installed,
    path_of,
)
from ensembra.folders import WORKERS_BY_PRODUCTS
from ensembra.git import SUBMODULE, git, is_repository, join_nul, own_folder, split_nul
from ensembra.pipeline.risk.path_roles import is_built, is_cache, is_source
from ensembra.store.files import names_in, write_atomic
from ensembra.store.folders import remove_folder
from ensembra.store.project import Project

# Inside the project and outside .claude, since anywhere else the host asks about every edit.
FOLDER = WORKERS_FOLDER
KEPT = "kept"  # the folder of the user's own for what a worker left and the project did not get
_IGNORE_ALL = b"*\n"
_OUR_IGNORE_FILE = (PLAIN, _IGNORE_ALL)
_AUTHOR = {
    "GIT_AUTHOR_NAME": "Ensembra",
    "GIT_AUTHOR_EMAIL": "Ensembra",
    "GIT_COMMITTER_NAME": "Ensembra",
    "GIT_COMMITTER_EMAIL": "Ensembra",
}
_START = "refs/ensembra/start"  # the commit from which every worker starts
_OURS = r"\d+\.(?:md|done)"  # the briefs and the markers beside the worktrees


class IgnoredWork(NamedTuple):
    """What a worker made that git ignores, without caches. A folder's name ends in `/`."""

    files: list[str]
    built: list[str]  # folders of build output, and repositories
    installed: list[str]  # folders of dependencies


def leftovers(project: Project) -> list[str]:
    """Returns the runs for which worktrees were made here, and may still lie about."""
    folder = project.private("workers")
    return os.listdir(folder) if os.path.isdir(folder) else []


class Worktrees:
    """The worktrees of one run, which are numbered from 1."""

    def __init__(self, project: Project, run: str) -> None:
        self._root = project.root
        self._trees = Snapshots(project)
        self._store = project.private("workers", run)
        self._kept = project.private(KEPT, run)
        self._top_folder = os.path.join(project.root, FOLDER)
        self._run_folder = os.path.join(self._top_folder, run)

    def path(self, name: int | str) -> str:
        """Returns the path of a worktree, or of a file beside the worktrees."""
        return os.path.join(self._run_folder, str(name))

    def exists(self, number: int) -> bool:
        return os.path.isfile(os.path.join(self.path(number), ".git"))

    def has_repository(self) -> bool:
        return os.path.exists(os.path.join(self._store, "HEAD"))

    def has_files(self, name: int | str) -> bool:
        path = self.path(name)
        return os.path.isfile(path) or any(files for _, _, files in os.walk(path))

    def _is_behind_symlink(self) -> bool:
        return os.path.realpath(self._run_folder) != self._run_folder

    def _ignore_file(self) -> Entry:
        return restore.read(self._root, f"{FOLDER}/.gitignore")

    def create(self, workers: int) -> None:
        """Creates worktrees that hold the project's files as they are now, committed or not."""
        if self._is_behind_symlink() or self._ignore_file() not in (None, _OUR_IGNORE_FILE):
            raise EnsembraError(
                "foreign-workers-folder", f"{FOLDER} is a link, or is not Ensembra's"
            )
        self.remove(for_good=True)
        write_atomic(os.path.join(self._top_folder, ".gitignore"), _IGNORE_ALL)
        git(self._root, "init", "-q", "--bare", "--template=", "--object-format=sha1", self._store)
        tree = self._trees.snapshot()
        self._configure_store()
        in_store = partial(git, self._store, env={"GIT_DIR": self._store, **_AUTHOR})
        start = in_store("commit-tree", "-m", "The project before Execute", tree).decode().strip()
        in_store("update-ref", _START, start)
        numbers = range(1, workers + 1)
        for number in numbers:
            in_store("worktree", "add", "-q", "--detach", "--no-checkout", self.path(number), start)

        def check_out(number: int) -> None:
            self._runner(number)("read-tree", "--reset", "-u", start)

        from concurrent.futures import ThreadPoolExecutor  # here, since it loads `logging`

        with ThreadPoolExecutor() as pool:
            list(pool.map(check_out, numbers))  # reading the results raises any failure

    def _configure_store(self) -> None:
        """Lets the workers' repository borrow the snapshots' objects, and store bytes as given."""
        snapshots = self._trees.git("rev-parse", "--absolute-git-dir").rstrip(b"\n")
        unseen = (f"/{own_folder(self._root)}", *WORKERS_BY_PRODUCTS)
        files = {
            "objects/info/alternates": snapshots + b"/objects\n",
            "info/attributes": b"* -text -filter -ident -working-tree-encoding\n",
            "info/exclude": "".join(f"{folder}/\n" for folder in unseen).encode(),
        }
        for name, content in files.items():
            write_atomic(os.path.join(self._store, name), content)

    def _runner(self, number: int) -> Git:
        """Returns a function that runs git in one worktree."""
        env = {
            "GIT_DIR": os.path.join(self._store, "worktrees", str(number)),
            "GIT_WORK_TREE": self.path(number),
        }
        return partial(git, self.path(number), env=env)

    def changes(self, number: int, planned: Iterable[str]) -> list[Swap]:
        """Stages and returns a worker's edits. Source and planned files count even if ignored."""
        run = self._runner(number)
        run("add", "--all")
        source = filter(is_source, self.ignored_work(number).files)
        named = [path for path in (*planned, *source) if mode_of(self.path(number), path)]
        run("update-index", "-z", "--add", "--stdin", stdin=join_nul(named))
        rows = list(differences(run("diff-index", "--cached", "-z", "--no-renames", _START)))
        if any(row.new.mode == SUBMODULE for row in rows):
            raise EnsembraError("nested-repository", "it holds a repository of its own")
        contents = read_both_sides(run, rows)
        return [
            Swap(row.path, _entry(row.old, contents), _entry(row.new, contents)) for row in rows
        ]

    def ignored_work(self, number: int) -> IgnoredWork:
        """Returns what is ignored in a worktree and has not been staged."""
        work = IgnoredWork([], [], [])
        waiting = split_nul(self._runner(number)(*LIST_IGNORED))
        seen = set()  # git may name both a folder and what is in it
        while waiting:
            name = waiting.pop()
            full = os.path.join(self.path(number), name)
            if name in seen:
                continue
            seen.add(name)
            if is_installed(name) or os.path.exists(os.path.join(full, "pyvenv.cfg")):
                work.installed.append(name)
            elif is_cache(name):
                continue
            elif not name.endswith("/"):
                work.files.append(name)
            elif is_built(name) or is_repository(full):
                work.built.append(name)
            else:
                waiting += [path_of(name, item) for item in os.scandir(full)]
        return work

    def bring_over(self, number: int, path: str) -> bool:
        """Moves a worker's file into the project, unless its place is taken."""
        if restore.read(self._root, path) is not None:
            return False
        _move(os.path.join(self.path(number), path), os.path.join(self._root, path))
        return True

    def keep(self, number: int, names: list[str]) -> str:
        """Moves some of a worker's files and folders out of the project, and returns where to."""
        folder = self._free_place(number)
        for name in sorted(names):
            source = os.path.join(self.path(number), name.rstrip("/"))
            if os.path.lexists(source):  # or it went with a folder above it
                _move(source, os.path.join(folder, name.rstrip("/")))
        return folder

    def _free_place(self, name: int | str) -> str:
        first = os.path.join(self._kept, str(name))
        if not os.path.lexists(first):
            return first
        return next(f"{first}-{n}" for n in count(2) if not os.path.lexists(f"{first}-{n}"))

    def patch(self, number: int) -> bytes:
        """Returns the edits that `changes` last found, for `git apply`."""
        return self._runner(number)("diff-index", "--cached", "--patch", "--binary", _START)

    def set_aside(self, name: int | str) -> str:
        """Moves a folder that git cannot read out of the project, whole, and returns its path."""
        place = self._free_place(name)
        _move(self.path(name), place)
        return place

    def set_aside_strays(self, were_joined: bool) -> list[str]:
        """Moves away what nobody has taken in, such as a late worker's files. Returns where to."""
        if self._is_behind_symlink():
            return []
        names = [name for name in names_in(self._run_folder) if not re.fullmatch(_OURS, name)]
        if were_joined:
            names = [name for name in names if not (name.isdecimal() and self.exists(int(name)))]
        return [self.set_aside(name) for name in names if self.has_files(name)]

    def remove(self, for_good: bool) -> None:
        """Removes the worktrees and their repository.

        Until `for_good`, the ignore file stays, to hide what a worker that is still running may yet
        write, and the run stays among the `leftovers`.
        """
        if not self._is_behind_symlink():
            remove_folder(self._run_folder)
        remove_folder(self._store)
        if not for_good:
            os.makedirs(self._store, exist_ok=True)
        elif self._holds_only_our_ignore_file():
            shutil.rmtree(self._top_folder)

    def _holds_only_our_ignore_file(self) -> bool:
        is_ours = self._ignore_file() == _OUR_IGNORE_FILE
        return is_ours and os.listdir(self._top_folder) == [".gitignore"]


def _move(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    shutil.move(source, target)


def _entry(file: StoredFile, contents: Mapping[str, bytes]) -> Entry:
    return None if file.mode == ABSENT else (file.mode, contents[file.id])
