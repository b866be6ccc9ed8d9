"""Where things are: the project, the user's own folder, and what ships with the plugin."""

from __future__ import annotations

import os
from _blake2 import blake2b  # hashlib would load OpenSSL, and `status` must start fast

from ensembra.errors import EnsembraError
from ensembra.git import own_folder, project_root, users_folder

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_PRIVATE_NAME_LENGTH = 16


def digest(data: bytes, length: int) -> str:
    """Returns a hash of that many hexadecimal digits."""
    return blake2b(data, digest_size=length // 2).hexdigest()


def home(*parts: str) -> str:
    """Returns a path among the user's settings, grants and caches. No project can write there."""
    return os.path.join(users_folder(), *parts)


def private(root: str, *parts: str) -> str:
    """Returns a path in the user's own folder for the project at `root`."""
    return home("projects", digest(os.fsencode(root), _PRIVATE_NAME_LENGTH), *parts)


def bundled_files(folder: str, suffix: str) -> dict[str, str]:
    """Returns the paths of the plugin's `agents` or `presets`, by name without the suffix."""
    # A wheel carries these folders inside the package, and a clone at its root.
    path = os.path.join(_PACKAGE, folder)
    if not os.path.isdir(path):
        path = os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), folder)
    names = [name for name in sorted(os.listdir(path)) if name.endswith(suffix)]
    return {name.removesuffix(suffix): os.path.join(path, name) for name in names}


class Project:
    """The git working tree that holds a folder or, outside git, that folder itself."""

    def __init__(self, start: str) -> None:
        self.root = project_root(os.path.realpath(start))

    def own(self, *parts: str) -> str:
        """Returns a path under `.claude/ensembra`.

        A symlink on the way could send a write anywhere, so none is followed. Only `.claude`
        itself may be one, to a folder inside the project.
        """
        names = own_folder(self.root).split("/")
        for part in parts:
            names += part.split("/")
        path = self.root
        for name in names:
            if name in ("", ".", "..") or os.path.basename(name) != name:
                raise EnsembraError(
                    "path-outside-own-folder",
                    f"{'/'.join(parts)!r} is not a name inside .claude/ensembra.",
                )
            path = os.path.join(path, name)
            if os.path.islink(path):
                raise EnsembraError(
                    "symlink-refused",
                    f"{path} is a symbolic link. Ensembra follows only a .claude that leads to a "
                    "folder inside the project. Put a folder in the link's place.",
                )
        return path

    def private(self, *parts: str) -> str:
        """Returns a path in the user's own folder for this project."""
        return private(self.root, *parts)

    def relative(self, path: str) -> str:
        """Returns the path from the root, with forward slashes."""
        return os.path.relpath(path, self.root).replace(os.sep, "/")
