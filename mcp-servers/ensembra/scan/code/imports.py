"""Tells which of the project's files import which. `resolvers` knows each language's ways."""

from __future__ import annotations

import posixpath
import re

from ensembra.languages import row_of
from ensembra.scan.code.modules import STANDS_FOR_FOLDER, Modules, without_extension
from ensembra.scan.code.resolvers import RESOLVERS, Resolver
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index


def file_name(path: str) -> str:
    """Returns the name without its extension. A file such as `index.ts` goes by its folder's."""
    folder, _, name = path.rpartition("/")
    stem = without_extension(name) or name
    return folder.rpartition("/")[2] if folder and stem in STANDS_FOR_FOLDER else stem


def module_name(path: str) -> str:
    """Returns the word by which other files import this one."""
    if "/" in path and _resolver_for(path).names_a_folder:
        return path.split("/")[-2]
    return file_name(path)


def _resolver_for(path: str) -> Resolver:
    return RESOLVERS[row_of(path).import_style]


class Imports:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._imported: dict[str, list[str]] = {}  # by importer
        self._modules: dict[str, Modules] = {}  # by family of languages

    def of(self, path: str) -> list[str]:
        """Returns the project's files that this one imports."""
        if path not in self._imported:
            targets = []
            for written in self._index.written_imports(path):
                targets += self.resolve(path, written)
            self._imported[path] = [target for target in dict.fromkeys(targets) if target != path]
        return self._imported[path]

    def importers(self, path: str, with_tests: bool = False) -> list[str]:
        """Returns the source files, and if wanted the tests, that import this file."""
        others = self._index.paths(exclusions.SOURCE)
        if with_tests:
            others += self._index.paths(exclusions.TEST)
        name = module_name(path)
        family = row_of(path).family
        spells_the_name = _resolver_for(path).spells_the_name
        mentioning = set(self._index.mentioning(re.split(r"\W", name)[-1], others))
        folder = posixpath.dirname(path) + "/"
        found = []
        # Resolving takes time, so it is tried only on the imports that could lead to the file.
        for other in others:
            is_near = other.startswith(folder)  # from there, a folder is imported without its name
            is_likely = is_near or other in mentioning
            if not is_likely or other == path or row_of(other).family != family:
                continue
            imports = self._index.written_imports(other)
            if spells_the_name and not is_near:
                imports = [written for written in imports if name in written]
            if any(path in self.resolve(other, written) for written in imports):
                found.append(other)
        return found

    def resolve(self, importer: str, written: str) -> list[str]:
        """Returns the files that one import means, and none if it is from outside the project."""
        language = row_of(importer)
        family = language.family
        if family not in self._modules:
            self._modules[family] = Modules(self._index, family)
        return RESOLVERS[language.import_style].resolve(self._modules[family], importer, written)
