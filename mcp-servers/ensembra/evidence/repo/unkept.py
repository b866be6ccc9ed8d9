"""Tells which untracked files are never copied or read: virtual environments and large data."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.reader import untracked_among
from ensembra.pipeline.risk.path_roles import is_source

LARGE_DATA = 4_000_000  # bytes
ROOT = "./"  # the name of an environment that was made in the project's own folder
_WORK_AT_ANY_SIZE = r"(?i)\.ipynb$|[.-]lock(?:\.\w+)?$|shrinkwrap\.json$"
_DUMP = r"(?i)^(?!.*migrat).*\.sql$"  # nobody writes megabytes of SQL by hand
# An environment may share its folder with source, so only the parts that it brings count.
_PARTS_AT_THE_ROOT = (
    r"pyvenv\.cfg$|lib64$|(?:[Ll]ib|lib64)/(?:python\d|pypy|site-packages/)"
    r"|(?:bin|Scripts)/(?:[Aa]ctivate(?:_this)?|deactivate|pythonw?|pip)[\d.]*"
    r"(?:\.(?:exe|bat|ps1|csh|fish|nu|py))?$"
)
_PARTS = (
    rf"{_PARTS_AT_THE_ROOT}|(?:bin|Scripts|[Ii]nclude|share|etc|man)/"
    r"|(?:\.gitignore|\.lock|CACHEDIR\.TAG)$"
)


class Unkept(NamedTuple):
    files: set[str]
    # For each large file, and each environment's folder with a closing `/`, a sign of its state.
    stamps: dict[str, str]


class Environments:
    """The virtual environments in a project, which are known by their content and not by name."""

    def __init__(self, root: str, former: Iterable[str] = ()) -> None:
        """Takes the folders in `former` for environments, whatever they hold by now."""
        self._root = root
        self._parts = {name: _PARTS_AT_THE_ROOT if name == ROOT else _PARTS for name in former}

    def around(self, path: str) -> str:
        """Returns the folder of the environment that a file belongs to, or ""."""
        for name in (ROOT, *(f"{folder}/" for folder in folders_above(path))):
            if name not in self._parts:
                self._parts[name] = self._parts_of(name)
            if self._parts[name] and re.match(self._parts[name], path.removeprefix(name)):
                return name
        return ""

    def _parts_of(self, name: str) -> str:
        """Returns a pattern for what an environment owns in the folder, or "" if there is none."""
        folder = os.path.join(self._root, name)
        if os.path.isfile(folder + "pyvenv.cfg"):
            return _PARTS_AT_THE_ROOT if name == ROOT else _PARTS
        return "." if name != ROOT and os.path.isfile(folder + "conda-meta/history") else ""


def among(root: str, paths: Collection[str]) -> Unkept:
    """Returns those of the working files that are neither to be stored nor to be read."""
    environments = Environments(root)
    installed = {path: name for path in paths if (name := environments.around(path))}
    large = [path for path in paths if path not in installed and _is_large_data(root, path)]
    files = untracked_among(root, [*installed, *large])
    sizes = Counter(name for path, name in installed.items() if path in files)
    stamps = {name: str(size) for name, size in sizes.items()}
    stamps.update({path: working_files.stamp(root, path) for path in large if path in files})
    return Unkept(files, stamps)


def _is_large_data(root: str, path: str) -> bool:
    if working_files.size_of(root, path) <= LARGE_DATA:
        return False
    if re.search(_DUMP, path):
        return True
    if is_source(path) or re.search(_WORK_AT_ANY_SIZE, path):
        return False
    return working_files.start_of(root, path, 2) != b"#!"
