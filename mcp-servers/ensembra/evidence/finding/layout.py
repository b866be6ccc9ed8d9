"""A project's files and packages, each read once."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ensembra.ecosystems import ECOSYSTEMS, Ecosystem, Files
from ensembra.evidence.repo.working_files import read_text
from ensembra.git import list_files
from ensembra.json_schema import Json
from ensembra.pipeline.risk.path_roles import is_source, is_test

# A manifest in one of these folders is a test's data, or somebody else's code.
_NO_PACKAGE = (
    r"(?i)(?:^|(?<!packages)(?<!crates)(?<!apps)(?<!libs)/)(?:tests?|__tests__|spec|[\w-]*fixtures?_*|testdata"
    r"|node_modules|vendor|third[_-]?party|\.[^/]+)(?:/|$)"
)


class Package(NamedTuple):
    """A folder, as one ecosystem sees it. A folder with two kinds of manifest is two packages."""

    folder: str  # the root is ""
    ecosystem: Ecosystem


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def folders_above(path: str) -> Iterator[str]:
    """Yields the folders that hold a path, innermost first, and the root last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def resolve(folder: str, path: str) -> str:
    """Returns where a path leads from a folder, with "" for the root."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


class Layout:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self._texts: dict[str, str] = {}
        self._objects: dict[str, Json] = {}
        self.files = Files(self.root, self.has, self.text)

    def has(self, *parts: str) -> bool:
        """Returns whether a file is on the disk, even if git ignores it."""
        return os.path.isfile(os.path.join(self.root, *parts))

    def has_folder(self, *parts: str) -> bool:
        path = resolve("", posixpath.join(*parts))
        return not re.match(r"/|\.\.(?:/|$)", path) and os.path.isdir(os.path.join(self.root, path))

    def text(self, *parts: str) -> str:
        """Returns a file's text, which is empty if there is no such file."""
        path = posixpath.join(*parts)
        if path not in self._texts:
            self._texts[path] = read_text(self.root, path)
        return self._texts[path]

    def json(self, *parts: str) -> Json:
        """Returns the JSON object in a file, or an empty one if it holds anything else."""
        path = posixpath.join(*parts)
        if path not in self._objects:
            try:
                value = json.loads(self.text(path))
            except (ValueError, RecursionError):
                value = None
            self._objects[path] = value if isinstance(value, dict) else {}
        return self._objects[path]

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """Returns the names of the files in each folder."""
        by_folder: dict[str, list[str]] = {"": []}
        for path in list_files(self.root):
            folder, _, name = path.rpartition("/")
            by_folder.setdefault(folder, []).append(name)
        return by_folder

    @cached_property
    def markers(self) -> dict[str, list[str]]:
        """Returns the files that make each folder a package, with the outermost folders first."""
        is_marker = re.compile(
            "|".join(row.packaging.marker for row in ECOSYSTEMS if row.packaging)
        )
        found = {}
        for folder in sorted(self.names, key=lambda folder: (folder.count("/"), folder)):
            names = filter(is_marker.fullmatch, self.names[folder])
            present = [name for name in names if self.has(folder, name)]
            if "manage.py" in present and not self.is_django(folder):
                present.remove("manage.py")
            if present and re.search(_NO_PACKAGE, folder):
                present = [
                    name for name in present if name.endswith("proj")
                ]  # .NET's tests have one
            if present:
                found[folder] = present
        return found

    def is_django(self, folder: str) -> bool:
        """Returns whether a folder has Django's `manage.py`. Other projects use that name too."""
        return "django" in self.text(folder, "manage.py").lower()

    def packages_in(self, folder: str) -> list[Package]:
        return self._packages.get(folder, [])

    @cached_property
    def _packages(self) -> dict[str, list[Package]]:
        return {
            folder: [
                Package(folder, row)
                for row in ECOSYSTEMS
                if row.packaging and any(re.fullmatch(row.packaging.marker, name) for name in names)
            ]
            for folder, names in self.markers.items()
        }

    def marker_of(self, package: Package) -> str:
        """Returns the name of a package's manifest, or nothing if it has none."""
        pattern = package.ecosystem.packaging.marker if package.ecosystem.packaging else ""
        names = self.markers.get(package.folder, ())
        return min((name for name in names if re.fullmatch(pattern, name)), default="")

    def has_test_files(self) -> bool:
        paths = (
            posixpath.join(folder, name) for folder in self.names for name in self.names[folder]
        )
        return any(is_source(path) and is_test(path) for path in paths)

    def package_of(self, path: str) -> Package | None:
        """Returns the nearest package of a source file's language, or else the root as one."""
        ending = path.rpartition(".")[2]
        rows = [
            row
            for row in ECOSYSTEMS
            if row.packaging and re.fullmatch(row.packaging.sources, ending)
        ]
        if not rows:
            return None
        for folder in folders_above(path):
            for package in self.packages_in(folder):
                if package.ecosystem in rows:
                    return package
        return Package("", rows[0])

    def sources(self, package: Package) -> Iterator[str]:
        """Yields a package's source files, without those of the packages inside it."""
        if not package.ecosystem.packaging:
            return
        source = re.compile(rf".*\.(?:{package.ecosystem.packaging.sources})")
        for folder, names in self.names.items():
            if not is_within(folder, package.folder):
                continue
            paths = [posixpath.join(folder, name) for name in filter(source.fullmatch, names)]
            if paths and self.package_of(paths[0]) == package:
                yield from paths

    def tests(self, package: Package) -> Iterator[str]:
        """Yields a package's test files."""
        start = len(package.folder) + 1 if package.folder else 0
        return (path for path in self.sources(package) if is_test(path[start:]) or is_test(path))
