"""Recent commits, from git."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.git import GitError, git
from ensembra.scan.code.excerpts import glimpse
from ensembra.store.files import MAX_FILE

_REACH = 1_000  # a file that nobody has touched would make git walk the whole history
_FORMAT = ("--format=%x01%h %as %s", "--name-only", "--no-renames", "--no-merges", "-z")
_WITHIN_REACH = ("--no-follow", "--ignore-missing", "HEAD", f"^HEAD~{_REACH}")


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    files: list[str]  # of those asked about


def commits(root: str, paths: Sequence[str] = (), most: int = 10) -> list[Commit]:
    """Returns the latest that touched these paths, or any path. Without git there are none."""
    if not _has_own_history(root):
        return []
    literal_paths = [f":(literal){path}" for path in paths]
    try:
        log = git(
            root, "log", *_FORMAT, f"--max-count={most}", *_WITHIN_REACH, "--", *literal_paths
        )
    except GitError:  # a partial clone, a damaged repository: the scan does without
        return []
    records = log.decode("utf-8", "replace").split("\x01")[1:]
    return [_parsed(record) for record in records]


def _parsed(record: str) -> Commit:
    header, *paths = record.split("\0")
    commit_id, _, rest = header.partition(" ")
    date, _, subject = rest.partition(" ")
    files = [path.lstrip("\n") for path in paths if path.strip()]
    return Commit(commit_id, date, glimpse(subject), files)


def _has_own_history(root: str) -> bool:
    marker = os.path.join(root, ".git")
    if os.path.islink(marker):
        return False
    if not os.path.isfile(marker):
        return os.path.isdir(marker)
    # A `.git` file can name any repository on this machine. That of a worktree or a submodule
    # points back.
    try:
        return _working_folder_of_repository(root) == root
    except GitError:
        return False


def _working_folder_of_repository(root: str) -> str:
    """Returns the folder that the repository which `root` names takes for its working files."""
    git_folder = os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).rstrip("\n")
    pointer = os.path.join(git_folder, "gitdir")
    if os.path.isfile(pointer):
        with open(pointer, "rb") as file:
            working = os.path.dirname(os.fsdecode(file.read(MAX_FILE)).rstrip("\n"))
    else:
        working = os.fsdecode(git(root, "config", "--local", "core.worktree")).rstrip("\n")
    return os.path.realpath(os.path.join(git_folder, working))
