"""Looks up the project's files by the names under which they are imported.

A module's key is its path without the extension. A file such as `tax/index.ts` has two keys:
`tax/index` and `tax`.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ensembra.languages import pooled, row_of
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.text import shared_start

STANDS_FOR_FOLDER = pooled(lambda language: language.folder_files)


class GoModule(NamedTuple):
    name: str
    folder: str


def without_extension(path: str) -> str:
    """Returns the path without its extension, which may be a double one such as `.d.ts`."""
    return path.rpartition(".")[0].removesuffix(".d")


class Modules:
    """The modules of one family of languages. Each table is made when it is first needed."""

    def __init__(self, index: Index, family: str) -> None:
        self.index = index
        self._family = family
        self._by_ending: dict[str, list[str]] = {}

    def at(self, key: str) -> list[str]:
        """Returns the files with this key, which may hold `..`."""
        return self._by_key.get(posixpath.normpath(key), [])

    def has_name(self, name: str) -> bool:
        """Returns whether any module is called so, in whatever folder."""
        return name in self._keys_by_last_name

    def keys_ending(self, ending: str) -> list[str]:
        if ending not in self._by_ending:
            keys = self._keys_by_last_name.get(ending.rpartition("/")[2], ())
            self._by_ending[ending] = [key for key in keys if f"/{key}".endswith(f"/{ending}")]
        return self._by_ending[ending]

    def nearest(self, importer: str, *endings: str) -> list[str]:
        """Returns the files of the module nearest to the importer. Endings are tried in turn."""
        for ending in endings:
            keys = self.keys_ending(ending)
            if keys:
                return self._by_key[max(keys, key=lambda key: len(shared_start([key, importer])))]
        return []

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        """Returns the source files in each folder."""
        files = defaultdict(list)
        for path in self._paths(exclusions.SOURCE):
            files[posixpath.dirname(path)].append(path)
        return dict(files)

    @cached_property
    def go_modules(self) -> list[GoModule]:
        found = []
        for path in self.index.files:
            if posixpath.basename(path) == "go.mod":
                names = re.findall(r"(?m)^module (\S+)", self.index.text(path))
                found += [GoModule(name, posixpath.dirname(path)) for name in names]
        return found

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self._paths(exclusions.SOURCE, exclusions.TEST):
            key = without_extension(path)
            files[key].append(path)
            folder, _, stem = key.rpartition("/")
            if stem in STANDS_FOR_FOLDER:
                files[folder or "."].append(path)
        return dict(files)

    @cached_property
    def _keys_by_last_name(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key in self._by_key:
            keys[key.rpartition("/")[2]].append(key)
        return dict(keys)

    def _paths(self, *kinds: str) -> list[str]:
        return [path for path in self.index.paths(*kinds) if row_of(path).family == self._family]
