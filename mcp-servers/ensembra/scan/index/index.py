"""The project's files as they are now, with their words and symbols."""

from __future__ import annotations

import marshal
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ensembra.git import Listing
from ensembra.languages import language_of
from ensembra.redact import redact, watch
from ensembra.scan.index import cache, exclusions
from ensembra.scan.index.reader import File, decoded, read
from ensembra.scan.index.symbols import Parsed, Symbol, parse
from ensembra.scan.index.words import split, whole
from ensembra.store.project import Project


class Index:
    """One view of the project. All reading goes through it, so what it left out is never quoted."""

    def __init__(self, project: Project, reports: str = "", listing: Listing | None = None) -> None:
        """Reads what has changed since the last scan. `listing` is one that was just started.

        Ensembra's documents under `reports` are left out. They repeat the words of every earlier
        request, and a citation from an earlier handover would confirm itself.
        """
        watch(project.root)
        view = cache.refresh(project, listing)
        self.root = project.root
        self.lexicon = view.lexicon
        self.files: dict[str, File] = {}
        self._by_kind: dict[str, list[str]] = defaultdict(list)
        own_folders = _own_folders(reports)
        for path, (_, fields) in view.rows.items():
            if fields is None:
                continue
            file = File._make(fields)
            if not (file.kind == exclusions.DOC and path.startswith(own_folders)):
                self.files[path] = file
                self._by_kind[file.kind].append(path)
        self.sources = [(path, file) for path, file in self.files.items() if file.outline]
        self._lines: dict[str, list[str]] = {}
        self._symbols: dict[str, list[Symbol]] = {}

    def paths(self, *kinds: str) -> list[str]:
        return [path for kind in kinds for path in self._by_kind[kind]]

    def text(self, path: str) -> str:
        """Returns a file's text, which is not fit to show yet: `excerpts` redacts what it cuts.

        Only a key block could be cut in half, so a file with one is redacted here.
        """
        text = decoded(read(self.root, path)) if path in self.files else ""
        return redact(text) if "-----BEGIN" in text or "PRIVATE KEY" in text else text

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            lines = self.text(path).removesuffix("\n").split("\n")
            # An editor may have shortened the file since its symbols were found.
            indexed = self.files[path].encoded.count("\n") if path in self.files else 0
            self._lines[path] = lines + [""] * (indexed - len(lines))
        return self._lines[path]

    def symbols(self, path: str) -> list[Symbol]:
        if path not in self._symbols:
            file = self.files[path]
            rows = marshal.loads(file.outline) if file.outline else self._parse(path).symbols
            self._symbols[path] = list(map(Symbol._make, rows))
        return self._symbols[path]

    def written_imports(self, path: str) -> Sequence[str]:
        file = self.files[path]
        return file.imports if file.outline else self._parse(path).imports

    def defining(self, name: str) -> list[str]:
        """Returns the source files that define exactly this name."""
        character = self.lexicon.character_of(
            name
        )  # looking for it first rules most files out quickly
        spaced = f" {name} "
        return [
            path
            for path, file in self.sources
            if character in file.encoded_names and spaced in file.names
        ]

    def mentioning(self, name: str, paths: Iterable[str]) -> list[str]:
        """Returns those of `paths` that may hold the name; a few hold only another spelling."""
        character = self.lexicon.character_of(name)
        if character:
            return [path for path in paths if character in self.files[path].encoded]
        if whole(name) in split(name):  # it would be in the lexicon if any file had it
            return []
        return list(paths)  # a name such as `when` is not indexed

    def _parse(self, path: str) -> Parsed:
        """Parses a file that has no outline. Tests are parsed only when they are asked about."""
        language = language_of(path)
        return parse(language, "\n".join(self.lines(path))) if language else Parsed([], [])


def _own_folders(reports: str) -> tuple[str, ...]:
    if not reports:
        return ()
    return tuple(posixpath.normpath(f"{reports}/{name}") + "/" for name in ("transfer", "reports"))
