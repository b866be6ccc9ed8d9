"""Records what no snapshot holds, around a run's edits: permissions, ignored files, the index."""

from __future__ import annotations

import json
import os
import stat
from collections import Counter, deque
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal, NamedTuple, TypedDict

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above, from_root
from ensembra.evidence.repo.plumbing import tree_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import originals, staging
from ensembra.evidence.writing.restore import Swap
from ensembra.folders import DEPENDENCIES
from ensembra.git import is_linked_worktree, is_repository, own_folder, real_name, split_nul
from ensembra.pipeline.risk.path_roles import is_cache
from ensembra.store.files import names_in, write_atomic
from ensembra.store.folders import remove_folder
from ensembra.store.project import Project

WORKERS_FOLDER = ".ensembra-workers"
HOSTS_WORKTREES = ".claude/worktrees/"
LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_LIST_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
_FOLDER = "surroundings"
_COPIES = "before-edits"  # for each run that may still edit; only what it changes is kept longer
_MOST_IN_A_FOLDER = 2_000
_MOST_IN_ALL = 20_000
Moment = Literal["before", "after"]
Happening = Literal["deleted", "changed", "added"]


class Survey(TypedDict):
    """The surroundings at one moment. It is kept with the user, so its keys are a stored format."""

    usual: int  # the permissions that most files have
    permissions: dict[str, int]  # of the other files, and of the folders
    stamps: dict[str, str]  # for each ignored file, and each folder that is taken as a whole


class Surroundings(NamedTuple):
    before: Survey
    after: Survey

    def ignored_changes(self) -> dict[str, Happening]:
        """Returns what became of each ignored file or folder that is not as it was."""
        changes: dict[str, Happening] = {}
        for path, stamp in self.before["stamps"].items():
            now = self.after["stamps"].get(path)
            if now != stamp:
                changes[path] = "changed" if now else "deleted"
        known = {f"{folder}/" for path in self.before["stamps"] for folder in folders_above(path)}
        for path in self.after["stamps"]:
            if path not in known and not self._was_seen(path):
                changes[path] = "added"
        return changes

    def may_have_existed(self, path: str) -> bool:
        """Returns whether an ignored file was there before the run, as far as is known."""
        return is_cache(path) or self._was_seen(path)  # no cache is watched

    def _was_seen(self, path: str) -> bool:
        places = [path, *(f"{folder}/" for folder in folders_above(path))]
        return any(place in self.before["stamps"] for place in places)


def permissions_in(survey: Survey, path: str) -> int:
    return survey["permissions"].get(path, survey["usual"])


def record(
    project: Project, run: str, tree: str, moment: Moment, unkept: Iterable[str] = ()
) -> None:
    """Surveys the surroundings of the files in `tree`, which is the one that the run began with.

    `unkept` is what git does not ignore and `tree` lacks all the same, such as large data.
    """
    trees = Snapshots(project)
    history = History(project.root)
    git = history.git if history.exists else trees.git
    names = watched_among(project.root, split_nul(git(*LIST_IGNORED)))
    files = tree_files(trees.git, tree)
    watched = {path for path in _look_into(project.root, names) if path not in files}
    watched.update(name for name in unkept if not name.endswith("/"))
    before = _read(project, run, "before") if moment == "after" else None
    if before:
        watched.update(before["stamps"])
    copied = _keep_copies(project, run, watched) if moment == "before" else _compare(project, run)
    folders = {folder for path in (*files, *copied) for folder in folders_above(path)}
    if moment == "before":
        folders.update(_empty_folders(project.root, split_nul(git(*_LIST_UNTRACKED))))
    of_files = permissions_of(project.root, [*files, *copied])
    usual = max(Counter(of_files.values()).items(), key=lambda row: row[1], default=(0, 0))[0]
    unusual = {path: bits for path, bits in of_files.items() if bits != usual}
    survey: Survey = {
        "usual": usual,
        "permissions": {**unusual, **permissions_of(project.root, folders)},
        "stamps": {path: stamp for path in watched if (stamp := _stamp(project.root, path))},
    }
    write_atomic(_record(project, run, moment), json.dumps(survey))


def _keep_copies(project: Project, run: str, ignored: Collection[str]) -> list[str]:
    staging.keep(project.root, project.private(_COPIES, run, "index"))
    return originals.keep(project.root, ignored, project.private(_COPIES, run, "ignored"))


def _compare(project: Project, run: str) -> list[str]:
    """Records how the index and the copied files have changed, and returns the latter's paths."""
    root = project.root
    staging.compare(root, project.private(_COPIES, run, "index"), _record(project, run, "staged"))
    copies = project.private(_COPIES, run, "ignored")
    return originals.compare(root, copies, _record(project, run, "ignored"))


def drop_copies(project: Project, run: str) -> None:
    """Removes the copies that were made before the run's edits. What undo needs stays."""
    remove_folder(project.private(_COPIES, run))


def ignored_ways_back(project: Project, run: str) -> dict[str, Swap]:
    """Returns, by path, the swaps that take back the run's changes to small ignored files."""
    return originals.ways_back(_record(project, run, "ignored"))


def staged_before(project: Project, history: History, runs: Iterable[str]) -> staging.Rows:
    """Returns the index's earlier rows for what these runs staged. The oldest run comes first."""
    return staging.earlier_rows(history, [_record(project, run, "staged") for run in runs])


def left_staged(project: Project, runs: Iterable[str]) -> list[str]:
    """Returns the paths that are still staged as these runs left them. The oldest comes first."""
    changes = [_record(project, run, "staged") for run in runs]
    return staging.left_staged(History(project.root), changes)


def _record(project: Project, run: str, kind: str) -> str:
    return project.private(_FOLDER, f"{run}.{kind}")


def _empty_folders(root: str, untracked: list[str]) -> list[str]:
    """Returns the folders without any file that are, or are in, the untracked ones."""
    found = []
    for name in watched_among(root, [name for name in untracked if name.endswith("/")]):
        for folder, _, files in islice(os.walk(os.path.join(root, name)), _MOST_IN_A_FOLDER):
            if not files:
                found.append(from_root(root, folder))
    return found


def load(project: Project, run: str) -> Surroundings | None:
    """Returns the run's surroundings, or None for a run of a release that recorded none."""
    before = _read(project, run, "before")
    if before is None:
        return None
    return Surroundings(before, _read(project, run, "after") or before)


def keep_only(project: Project, runs: Collection[str]) -> None:
    """Removes the records and the copies of all other runs."""
    for run in names_in(project.private(_COPIES)):
        if run not in runs:
            drop_copies(project, run)
    for name in names_in(project.private(_FOLDER)):
        if name.partition(".")[0] not in runs:
            os.remove(project.private(_FOLDER, name))


def _read(project: Project, run: str, moment: Moment) -> Survey | None:
    path = _record(project, run, moment)
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        survey: Survey = json.load(file)
    return survey


def permissions_of(root: str, paths: Iterable[str]) -> dict[str, int]:
    """Returns the permissions of those paths that exist and are no links."""
    found = {}
    for path in paths:
        status = _status(root, path)
        if status and not stat.S_ISLNK(status.st_mode):
            found[path] = stat.S_IMODE(status.st_mode)
    return found


def _status(root: str, path: str) -> os.stat_result | None:
    try:
        return os.lstat(f"{root}/{path}")
    except OSError:
        return None


def _stamp(root: str, path: str) -> str:
    return working_files.stamp(root, path) if _status(root, path) else ""


def is_installed(name: str) -> bool:
    """Returns whether the name is that of a folder which a package manager fills."""
    return is_cache(name) and name.rstrip("/").rpartition("/")[2] in DEPENDENCIES


def watched_among(root: str, names: list[str]) -> list[str]:
    """Returns the ignored names less caches, linked worktrees and Ensembra's own."""
    others = (f"{own_folder(root)}/", f"{WORKERS_FOLDER}/", real_name(root, HOSTS_WORKTREES))
    return [
        name
        for name in names
        if not name.startswith(others)
        and (is_installed(name) or not is_cache(name))
        and not (name.endswith("/") and is_linked_worktree(root, name))
    ]


def _look_into(root: str, names: list[str]) -> list[str]:
    """Returns the files in the ignored folders, nearest first, and the folders that hold more."""
    found: list[str] = []
    for name in names:
        limit = min(len(found) + _MOST_IN_A_FOLDER, _MOST_IN_ALL)
        waiting = deque([name])
        while waiting:
            path = waiting.popleft()
            inside = _contents(root, path, limit - len(found) - len(waiting))
            if inside is None:
                found.append(path)
            else:
                waiting.extend(watched_among(root, inside))
    return found


def _contents(root: str, path: str, room: int) -> list[str] | None:
    """Returns what is in a folder, or None for a file and for a folder that is taken as a whole."""
    if not path.endswith("/") or is_installed(path) or is_repository(os.path.join(root, path)):
        return None
    try:
        with os.scandir(os.path.join(root, path)) as items:
            first = list(islice(items, max(room, 0) + 1))
    except OSError:
        return None
    if len(first) > room:
        return None
    return [path_of(path, item) for item in first]


def path_of(folder: str, item: os.DirEntry[str]) -> str:
    """Returns an item's path as git lists it, in which that of a folder ends in `/`."""
    ending = "/" if item.is_dir(follow_symlinks=False) else ""
    return f"{folder}{item.name}{ending}"
