"""Says where a project begins, and refuses a folder that holds far more than a project."""

from __future__ import annotations

import os

from ensembra.errors import EnsembraError
from ensembra.git.calls import GitError, git_in_any_folder
from ensembra.git.layout import is_repository, is_within, own_folder


def users_folder() -> str:
    """Returns the folder of the user's settings, grants and snapshots."""
    folder = os.environ.get("ENSEMBRA_HOME") or os.path.join("~", ".ensembra")
    return os.path.abspath(os.path.expanduser(folder))


def project_root(folder: str) -> str:
    """Returns the working tree that holds a folder or, outside git, that folder itself.

    A repository of dotfiles in the home folder does not make all that is under it one project.
    """
    root = folder
    while not is_repository(root):
        if _is_top(root):
            return folder
        root = os.path.dirname(root)
    return folder if _is_top(root) or _is_home(root) else root


def require_project(root: str) -> None:
    """Raises unless the folder's files may be read, copied and sent as those of one project."""
    if _is_top(root) or _is_home(root):
        what = "your home folder" if _is_home(root) else "the top of the file system"
        raise EnsembraError(
            "not-a-project",
            f"{root} is {what}, and Ensembra would read all that is in it. "
            "Start Claude Code, or ensembra, in a project's own folder.",
        )
    store = os.path.realpath(users_folder())
    if is_within(store, os.path.realpath(root)) and not _is_left_out(root, store):
        raise EnsembraError(
            "not-a-project",
            f"{root} holds {store}, where Ensembra keeps its snapshots and your grants. Start in "
            "a project's own folder, add that one to .gitignore, or move it with ENSEMBRA_HOME.",
        )


def _is_top(folder: str) -> bool:
    return os.path.dirname(folder) == folder


def _is_home(folder: str) -> bool:
    try:
        return os.path.samefile(folder, os.path.expanduser("~"))
    except OSError:  # an account need not have one
        return False


def _is_left_out(root: str, store: str) -> bool:
    """Returns whether no listing of the project has the files in the user's folder."""
    inside = os.path.relpath(os.path.join(store, "projects"), os.path.realpath(root))
    path = inside.replace(os.sep, "/")
    if path.startswith((".git/", own_folder(root) + "/")):
        return True
    try:
        git_in_any_folder(root, "check-ignore", "-q", "--no-index", "--", f"./{path}")
    except GitError as error:
        if error.code != "git-failed":  # which is how it says no
            raise
        return False
    return True
