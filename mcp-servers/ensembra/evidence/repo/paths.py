"""Questions about a path in the form that git gives: relative, with `/` between folders."""

from __future__ import annotations

import os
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


def is_among(path: str, names: Collection[str]) -> bool:
    """Tells whether the path, or a folder above it with a closing `/`, is one of the names."""
    return path in names or any(f"{folder}/" in names for folder in folders_above(path))
