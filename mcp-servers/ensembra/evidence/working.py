"""Reads a working file as git would store it, and never through a link."""

from __future__ import annotations

import os
import stat

from ensembra.evidence import restore
from ensembra.evidence.restore import EXECUTABLE, LINK, PLAIN, Entry


def mode_of(root: str, path: str) -> str | None:
    """None for all that git cannot store: a folder, a pipe, an unreadable file, or anything behind a link."""
    full = os.path.normpath(os.path.join(root, path))
    folder = os.path.dirname(full)
    if not (full.startswith(os.path.join(root, "")) and os.path.lexists(full) and os.path.realpath(folder) == folder):
        return None
    mode = os.lstat(full).st_mode
    if stat.S_ISLNK(mode):
        return LINK
    if not (stat.S_ISREG(mode) and os.access(full, os.R_OK)):
        return None
    return EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def read(root: str, path: str) -> Entry:
    return restore.read(root, path) if mode_of(root, path) else None


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
