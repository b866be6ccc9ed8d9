"""Reads a working file as git would store it, and never through a link."""

from __future__ import annotations

import os
import stat
from typing import Optional

Entry = Optional[tuple[str, bytes]]  # git's mode and the exact bytes; None where there is no file
PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"


def mode_of(root: str, path: str) -> str | None:
    """None for all that git cannot store: a folder, a pipe, an unreadable file, or anything behind a link."""
    full = os.path.normpath(os.path.join(root, path))
    folder = os.path.dirname(full)
    if not (
        full.startswith(os.path.join(root, ""))
        and os.path.lexists(full)
        and os.path.realpath(folder) == folder
    ):
        return None
    mode = os.lstat(full).st_mode
    if stat.S_ISLNK(mode):
        return LINK
    if not (stat.S_ISREG(mode) and os.access(full, os.R_OK)):
        return None
    return EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def read(root: str, path: str) -> Entry:
    mode, full = mode_of(root, path), os.path.join(root, path)
    if mode is None:
        return None
    if mode == LINK:
        return mode, os.fsencode(os.readlink(full))
    with open(full, "rb") as file:
        return mode, file.read()


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_text(root: str, path: str) -> str:
    entry = read(root, path)
    return text_of(entry[1]) if entry else ""
