"""Where things are: the project, the user's own folder, and what ships with the plugin."""

from __future__ import annotations

import os
from _blake2 import blake2b  # hashlib would load OpenSSL, and `status` must start fast

from ensembra.errors import EnsembraError

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def digest(data: bytes, length: int) -> str:
    return blake2b(data, digest_size=length // 2).hexdigest()


def home(*parts: str) -> str:
    """The user's settings, grants and caches. No project can write here."""
    base = os.environ.get("ENSEMBRA_HOME") or os.path.join("~", ".ensembra")
    return os.path.join(os.path.abspath(os.path.expanduser(base)), *parts)


def bundled(folder: str) -> str:
    """A wheel carries `agents` and `presets` inside the package, and a clone at its root."""
    inside = os.path.join(_PACKAGE, folder)
    return (
        inside
        if os.path.isdir(inside)
        else os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), folder)
    )


class Project:
    def __init__(self, start: str) -> None:
        """The git root above `start`, or `start` itself outside git."""
        folder = self.root = os.path.realpath(start)
        while not os.path.exists(os.path.join(folder, ".git")):
            if os.path.dirname(folder) == folder:
                return
            folder = os.path.dirname(folder)
        self.root = folder

    def own(self, *parts: str) -> str:
        """A path under `.claude/ensembra`. A link on the way could send a write anywhere, so none is followed."""
        path = self.root
        for part in (
            ".claude",
            "ensembra",
            *(piece for name in parts for piece in name.split("/")),
        ):
            if part in ("", ".", "..") or os.path.basename(part) != part:
                raise EnsembraError(f"{'/'.join(parts)!r} is not a name inside .claude/ensembra.")
            path = os.path.join(path, part)
            if os.path.islink(path):
                raise EnsembraError(
                    f"{path} is a symbolic link, and Ensembra follows none. Remove the link."
                )
        return path

    def private(self, *parts: str) -> str:
        """A path in the user's own folder for this project."""
        return home("projects", digest(os.fsencode(self.root), 16), *parts)

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")
