"""Removing folders, and links to them. Windows has its own rules for both."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from contextlib import suppress

_LONG_FORM = "\\\\?\\"  # what Windows puts before the target of a junction


def remove_folder(folder: str) -> None:
    """Removes what it can of a folder, read-only parts such as git's objects included."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not is_link(folder):
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _make_writable(path: str) -> None:
    with suppress(OSError):
        if is_link(path):
            return
        if os.path.isdir(path):
            os.chmod(path, stat.S_IRWXU)
            for name in os.listdir(path):
                _make_writable(os.path.join(path, name))
        elif sys.platform == "win32":  # elsewhere only the folder's permissions count
            os.chmod(path, stat.S_IWRITE)


def is_link(path: str | os.DirEntry[str]) -> bool:
    """Returns whether a path is a symlink or, as npm and pnpm make them on Windows, a junction."""
    if sys.platform != "win32":
        return path.is_symlink() if isinstance(path, os.DirEntry) else os.path.islink(path)
    try:
        status = (
            path.stat(follow_symlinks=False) if isinstance(path, os.DirEntry) else os.lstat(path)
        )
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def make_link(target: str, link: str, is_folder: bool, own_folder: str) -> None:
    """Makes a link. To a folder on Windows it is a junction, for which no privilege is needed.

    A junction needs its target. If that is missing, it is made only inside `own_folder`.
    """
    if sys.platform == "win32" and is_folder:
        import _winapi

        full = os.path.normpath(os.path.join(os.path.dirname(link), target))
        if full.startswith(os.path.join(own_folder, "")):
            os.makedirs(full, exist_ok=True)
        if os.path.isdir(full):
            _winapi.CreateJunction(full, link)
    else:
        os.symlink(target, link)


def read_link(link: str) -> str:
    return os.readlink(link).removeprefix(_LONG_FORM)
