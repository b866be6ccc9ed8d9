"""Questions about a path in the form that git gives: relative, with `/` between folders."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection


def folders_above(path: str) -> list[str]:
    """Returns `a` and `a/b` for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def is_safe_name(path: str) -> bool:
    """Tells whether the path, as it is spelled, stays inside its folder and out of `.git`."""
    return all(
        part.lower() not in ("", ".", "..", ".git") and os.path.basename(part) == part
        for part in path.split("/")
    )


def full_path(root: str, path: str) -> str:
    return os.path.join(root, *path.split("/"))


def is_behind_symlink(root: str, path: str) -> bool:
    folder = os.path.dirname(full_path(root, path))
    return os.path.normcase(os.path.realpath(folder)) != os.path.normcase(folder)


def is_below_a_file(root: str, path: str) -> bool:
    """Tells whether a file stands where one of the path's folders would go."""
    above = (full_path(root, folder) for folder in folders_above(path))
    return any(os.path.exists(full) and not os.path.isdir(full) for full in above)


def from_root(root: str, full: str) -> str:
    """Returns a path in git's form. One on another drive stays as it is."""
    try:
        return os.path.relpath(full, root).replace(os.sep, "/")
    except ValueError:
        return full


def pattern_of(folder: str) -> str:
    """Returns a pattern for a folder's full path in text, in each spelling that the system takes.

    On Windows tools write either slash, double the backslashes, and keep the case that was typed.
    """
    if sys.platform != "win32":
        return re.escape(folder)
    return "(?i:" + r"(?:\\{1,2}|/)".join(map(re.escape, folder.split(os.sep))) + ")"


def spelled_like(found: str, folder: str) -> str:
    """Returns a folder's path with the separator of a match for `pattern_of`."""
    separator = re.search(r"/|\\{1,2}", found)
    return folder.replace(os.sep, separator[0]) if separator else folder


def is_among(path: str, names: Collection[str]) -> bool:
    """Tells whether the path, or a folder above it with a closing `/`, is one of the names."""
    return path in names or any(f"{folder}/" in names for folder in folders_above(path))
