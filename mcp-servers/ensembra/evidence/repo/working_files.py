"""Reads a working file as git would store it, and never through a symlink."""

from __future__ import annotations

import os
import stat
from typing import Optional

Entry = Optional[tuple[str, bytes]]  # git's mode and the exact bytes; None where there is no file
PLAIN = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"


def mode_of(root: str, path: str) -> str | None:
    """Returns git's mode for a file, or None for what git cannot store.

    That is a folder, a pipe, an unreadable file, or anything behind a symlink or outside `root`.
    """
    full = os.path.normpath(os.path.join(root, path))
    if not (full.startswith(os.path.join(root, "")) and os.path.lexists(full)):
        return None
    folder = os.path.dirname(full)
    if os.path.realpath(folder) != folder:
        return None
    mode = os.lstat(full).st_mode
    if stat.S_ISLNK(mode):
        return SYMLINK
    if not (stat.S_ISREG(mode) and os.access(full, os.R_OK)):
        return None
    return EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def read(root: str, path: str) -> Entry:
    """Returns a file's mode and bytes. The bytes of a symlink are its target."""
    mode = mode_of(root, path)
    if mode is None:
        return None
    full = os.path.join(root, path)
    if mode == SYMLINK:
        return mode, os.fsencode(os.readlink(full))
    with open(full, "rb") as file:
        return mode, file.read()


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_text(root: str, path: str) -> str:
    """Returns a file's text, which is empty if there is no file."""
    entry = read(root, path)
    if entry is None:
        return ""
    _, data = entry
    return text_of(data)
