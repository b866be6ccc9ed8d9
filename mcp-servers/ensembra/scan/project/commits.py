"""Recent commits, from git."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.git import GitError, git
from ensembra.scan.code.excerpts import glimpse
from ensembra.store.files import MAX_FILE

_REACH = 1_000  # a file that nobody has touched would make git walk the whole history


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    files: list[str]  # of those asked about


def commits(root: str, paths: Sequence[str] = (), most: int = 10) -> list[Commit]:
    """The latest that touched these paths, or any path. Empty without git or without commits."""
    if not _has_own_history(root):
        return []
    form = (
        "--format=%x01%h %as %s",
        "--name-only",
        "--no-renames",
        "--no-merges",
        "-z",
        f"--max-count={most}",
    )
    reach = ("--ignore-missing", "HEAD", f"^HEAD~{_REACH}")
    try:
        output = git(
            root,
            "log",
            *form,
            "--no-follow",
            *reach,
            "--",
            *(f":(literal){path}" for path in paths),
        )
    except GitError:  # a partial clone, a damaged repository: the scan does without
        return []
    found = []
    for record in output.decode("utf-8", "replace").split("\x01")[1:]:
        header, *files = record.split("\0")
        name, date, subject = [*header.split(" ", 2), "", ""][:3]
        found.append(
            Commit(
                name, date, glimpse(subject), [path.lstrip("\n") for path in files if path.strip()]
            )
        )
    return found


def _has_own_history(root: str) -> bool:
    """A `.git` file can name any repository on this machine. That of a worktree or submodule points back."""
    marker = os.path.join(root, ".git")
    if os.path.islink(marker) or not os.path.isfile(marker):
        return os.path.isdir(marker) and not os.path.islink(marker)
    try:
        folder = os.fsdecode(git(root, "rev-parse", "--absolute-git-dir")).rstrip("\n")
        if os.path.isfile(os.path.join(folder, "gitdir")):
            with open(os.path.join(folder, "gitdir"), "rb") as file:
                back = os.path.dirname(os.fsdecode(file.read(MAX_FILE)).rstrip("\n"))
        else:
            back = os.fsdecode(git(root, "config", "--local", "core.worktree")).rstrip("\n")
    except GitError:
        return False
    return os.path.realpath(os.path.join(folder, back)) == root
