"""Tells repositories, their worktrees and Ensembra's own folder apart, without starting git."""

from __future__ import annotations

import os
from collections.abc import Iterable

OWN_FOLDER = ".claude/ensembra"  # as people type it; `own_folder` gives the name that git knows
_CLAUDE = ".claude"
_HOSTS_WORKTREES = ".claude/worktrees"
_LONGEST_POINTER = 8192


def is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def is_within(path: str, folder: str) -> bool:
    """Returns whether a real path is that of the folder, or of something under it."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def own_folder(root: str) -> str:
    """Returns the path of Ensembra's own folder from the root, as git lists it."""
    return real_name(root, OWN_FOLDER)


def real_name(root: str, path: str) -> str:
    """Returns a path from the root, with the link `.claude` replaced by the folder it leads to.

    That is done only for a folder inside the project, and outside git's own.
    """
    first, slash, rest = path.partition("/")
    link = os.path.join(root, _CLAUDE)
    if first != _CLAUDE or not os.path.islink(link):
        return path
    inside = os.path.join(os.path.realpath(root), "")
    target = os.path.realpath(link)
    names = target.removeprefix(inside).split(os.sep)
    if not target.startswith(inside) or ".git" in map(str.lower, names):
        return path
    return "/".join(names) + slash + rest


def without_worktrees(root: str, names: Iterable[str]) -> list[str]:
    """Returns what `ls-files` printed, less the linked worktrees. Their names end in `/`.

    Once a project is moved, git takes the worktrees in it for plain folders and lists their files.
    Those that Claude Code made are still known by their place.
    """
    hosts = real_name(root, _HOSTS_WORKTREES)
    made_by_host = tuple(
        f"{hosts}/{name}/"
        for name in _names_in(os.path.join(root, hosts))
        if _git_file_target(os.path.join(root, hosts, name))
    )
    return [
        name
        for name in names
        if not name.startswith(made_by_host)
        and not (name.endswith("/") and is_linked_worktree(root, name))
    ]


def is_linked_worktree(root: str, name: str) -> bool:
    """Returns whether a folder is a second checkout of the project, or of a repository in it.

    The worktree of a repository that lives elsewhere is the only copy that the project has of it,
    so it counts as a nested repository.
    """
    target = _git_file_target(os.path.join(root, name))
    shared = _read_pointer(target, "commondir") if target else None
    if shared is None:
        return False
    return is_within(shared, os.path.realpath(root)) or is_within(shared, _common_folder(root))


def main_worktree(root: str) -> str:
    """Returns the checkout from which `root` was made as a linked worktree, or else `root`.

    For a bare repository that is git's own folder. Any folder can name a repository in its `.git`
    file, so the claim counts only if the repository names the folder in return.
    """
    common = _common_folder(root)
    if root not in _linked_worktrees(common) or is_repository(common):
        return root
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def other_worktrees(root: str) -> list[str]:
    """Returns the roots of the repository's other checkouts, the main one among them.

    `root` may be whatever `main_worktree` returns, and so a bare repository.
    """
    common = _common_folder(root) if is_repository(root) else root
    on_record = (main_worktree(root), *_linked_worktrees(common))
    return [folder for folder in on_record if folder != root and _common_folder(folder) == common]


def _linked_worktrees(common: str) -> list[str]:
    """Returns the folders that a repository has on record as its linked worktrees."""
    records = os.path.join(common, "worktrees")
    named = (_read_pointer(os.path.join(records, name), "gitdir") for name in _names_in(records))
    return [os.path.dirname(git_file) for git_file in named if git_file]


def _common_folder(root: str) -> str:
    """Returns the folder in which git keeps what all worktrees of a repository share."""
    own = git_folder(root)
    return _read_pointer(own, "commondir") or own


def git_folder(root: str) -> str:
    """Returns the folder in which git keeps this worktree's HEAD and index."""
    return _git_file_target(root) or os.path.realpath(os.path.join(root, ".git"))


def _git_file_target(folder: str) -> str | None:
    return _read_pointer(folder, ".git", "gitdir: ")


def _read_pointer(folder: str, name: str, prefix: str = "") -> str | None:
    """Returns the real path that one of git's one-line files names, if that file is there."""
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            line = os.fsdecode(file.read(_LONGEST_POINTER)).rstrip("\r\n")
        target = os.path.realpath(os.path.join(folder, line.removeprefix(prefix)))
    except (OSError, ValueError):
        return None
    return target if line and line.startswith(prefix) and "\0" not in line else None


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
