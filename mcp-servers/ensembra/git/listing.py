"""Lists a project's files as git sees them."""

from __future__ import annotations

import os
from collections.abc import Callable

from ensembra.folders import CLUTTER
from ensembra.git.bounds import require_project
from ensembra.git.calls import finish, git_in_any_folder, split_nul, start
from ensembra.git.layout import is_repository, own_folder, without_worktrees

SUBMODULE = "160000"  # git's mode for one
Listing = Callable[[], list[str]]  # waits for a listing that is under way, and returns its paths


def list_files(root: str) -> list[str]:
    """Returns the project's files: tracked or not, never ignored, and never Ensembra's own.

    Folders are separated by `/`. Submodules and nested repositories are entered, and linked
    worktrees are not. A tracked file is listed even if it was deleted, or matches an ignore
    rule.
    """
    require_project(root)
    return _start_listing(root, use_index=True)()


def unignored_files(root: str) -> Listing:
    """Starts listing the files that exist and match no ignore rule, tracked or not."""
    require_project(root)
    return _start_listing(root, use_index=False)


def _start_listing(root: str, use_index: bool) -> Listing:
    command: tuple[str, ...] = ("ls-files", "-z", "--others", "--exclude-standard")
    if not is_repository(root):
        command += tuple(f"--exclude={name}" for name in CLUTTER)
        return lambda: _listed_files(root, git_in_any_folder(root, *command), use_index)
    if use_index:
        child = start(root, (*command, "--stage"), {})
    else:
        # With an index that does not exist, every file is one of the others.
        no_index = os.path.join(os.path.dirname(__file__), "no-index")
        child = start(root, command, {"GIT_INDEX_FILE": no_index})
    return lambda: _listed_files(root, finish(child, command[0]), use_index)


def _listed_files(root: str, output: bytes, use_index: bool) -> list[str]:
    """Returns the files that `ls-files` printed, and those of each repository that it named."""
    names = split_nul(output)
    if use_index:
        # A file in conflict has several rows.
        names = [name for name in dict.fromkeys(map(_path_in_row, names)) if name]
    paths = []
    for name in without_worktrees(root, names):
        if name[-1] != "/":
            paths.append(name)
            continue
        inner = os.path.normpath(os.path.join(os.path.realpath(root), name))
        if is_repository(inner) and os.path.realpath(inner) == inner:
            paths += [name + path for path in _start_listing(inner, use_index)()]
    own = own_folder(root) + "/"
    return [path for path in paths if not path.startswith(own)]


def _path_in_row(row: str) -> str:
    """Returns the path in a row of `ls-files --stage --others`, or "" if it leads outside.

    A forged index may name such a path. A submodule gets the closing `/` of a nested repository.
    """
    mode = row[:6]
    is_staged = mode.isdigit() and row[6:7] == " " and "\t" in row
    path = row.partition("\t")[2] if is_staged else row
    enclosed = f"/{path}/"
    if "/./" in enclosed or "/../" in enclosed or os.path.isabs(path):
        return ""
    return path + "/" if is_staged and mode == SUBMODULE else path
