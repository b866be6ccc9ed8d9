"""Reads a working file as git would store it, and never through a symlink."""

from __future__ import annotations

import os
import stat
import sys
from typing import Optional

Entry = Optional[tuple[str, bytes]]  # git's mode and the exact bytes; None where there is no file
PLAIN = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
# Windows has no such bit. Python makes one up from the ending, as of `.bat`, and git does not.
_MAY_BE_RUN = 0 if sys.platform == "win32" else stat.S_IXUSR


def mode_of(root: str, path: str) -> str | None:
    """Returns git's mode for a file, or None for what git cannot store.

    That is a folder, a pipe, an unreadable file, or anything behind a symlink or outside `root`.
    """
    full = os.path.normpath(os.path.join(root, path))
    status = _status(root, full) if full.startswith(os.path.join(root, "")) else None
    if status is None:
        return None
    folder = os.path.dirname(full)
    if os.path.normcase(os.path.realpath(folder)) != os.path.normcase(folder):
        return None
    mode = status.st_mode
    if stat.S_ISLNK(mode):
        return SYMLINK
    if not (stat.S_ISREG(mode) and os.access(full, os.R_OK)):
        return None
    return EXECUTABLE if mode & _MAY_BE_RUN else PLAIN


def read(root: str, path: str) -> Entry:
    """Returns a file's mode and bytes. The bytes of a symlink are its target."""
    mode = mode_of(root, path)
    if mode is None:
        return None
    full = os.path.join(root, path)
    try:
        if mode == SYMLINK:
            return mode, os.fsencode(os.readlink(full))
        with open(full, "rb") as file:
            return mode, file.read()
    except FileNotFoundError:  # an editor's or a build's temporary file has just gone
        return None


def start_of(root: str, path: str, length: int) -> bytes:
    """Returns the first bytes of a file, and none for a symlink or for no file."""
    if mode_of(root, path) in (None, SYMLINK):
        return b""
    with open(os.path.join(root, path), "rb") as file:
        return file.read(length)


def _status(root: str, path: str) -> os.stat_result | None:
    try:
        return os.lstat(os.path.join(root, path))
    except OSError:
        return None


def size_of(root: str, path: str) -> int:
    status = _status(root, path)
    return status.st_size if status else 0


def saved_at(root: str, path: str) -> float:
    status = _status(root, path)
    return status.st_mtime if status else 0


def stamp(root: str, path: str) -> str:
    """Returns a text that changes when the file is saved, without reading the file."""
    return f"{size_of(root, path)} {saved_at(root, path)}"


def text_of(data: bytes) -> str:
    """Returns the text, in which each byte that is not UTF-8 stands as `\\xNN`."""
    return data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def read_text(root: str, path: str) -> str:
    """Returns a file's text, which is empty if there is no file."""
    entry = read(root, path)
    if entry is None:
        return ""
    _, data = entry
    return text_of(data)
