"""Groups source files into a few parts, and counts the imports between them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.folders import ASIDE_IN_A_HANDOVER
from ensembra.languages.table import LANGUAGES
from ensembra.pipeline.model.handover_facts import Graph
from ensembra.scan.code.imports import Imports
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.text import shared_start

_MOST_PARTS = 12
_MOST_NEIGHBOURS = 4  # parts outside the scope
_MOST_ARROWS = 20
_ASIDE = re.compile(ASIDE_IN_A_HANDOVER)
_COMPILED = [language.compiled for language in LANGUAGES if language.compiled.outputs]
_FOR_THE_TYPE_CHECKER = r"(?m)^if [\w.]*TYPE_CHECKING:.*\n(?:[ \t].*\n|\n)*"

_Groups = dict[str, list[str]]  # the files of each part; a folder's name ends in a slash


class _Arrow(NamedTuple):
    """One part imports another."""

    start: str
    end: str


def is_aside(path: str) -> bool:
    """Returns whether a file comes with the product and says little about how it is built."""
    return _ASIDE.search(path) is not None


class Components:
    """The source files of a scope, and the imports of all the product's source."""

    def __init__(self, index: Index, files: list[str]) -> None:
        written = {
            path
            for path in index.paths(exclusions.SOURCE)
            if index.files[path].size and not _is_compiled(index, path)
        }
        self._lines = {path: max(1, index.files[path].encoded.count("\n")) for path in written}
        in_scope = [path for path in files if path in written]
        self.sources = [path for path in in_scope if not is_aside(path)] or in_scope
        product = {*self.sources, *(path for path in written if not is_aside(path))}
        imports = Imports(index)
        self.imports = {
            path: [target for target in _imported(index, imports, path) if target in product]
            for path in sorted(product)
        }
        self.importers = Counter(target for targets in self.imports.values() for target in targets)

    def lines(self, path: str) -> int:
        return self._lines[path]

    def size(self, paths: list[str]) -> int:
        """Returns how many lines the files have."""
        return sum(map(self.lines, paths))

    def central(self) -> list[str]:
        """Returns the sources, the long and well connected first."""

        def prominence(path: str) -> float:
            connections = 2 + self.importers[path] + len(self.imports[path]) / 3
            return _prominence(self.lines(path), connections)

        return sorted(self.sources, key=prominence, reverse=True)

    def cycles(self) -> list[str]:
        """Returns a row for each two files that import each other."""
        rows = []
        for path in self.central():
            for other in self.imports[path]:
                if path < other and path in self.imports[other]:
                    rows.append(f"{path} and {other}")
        return rows

    def graph(self) -> Graph:
        """Returns as many of the parts and arrows as one drawing can hold."""
        groups = self._groups()
        counts = self._importing_files(groups)
        of_scope = {
            arrow: count
            for arrow, count in counts.items()
            if arrow.start in groups or arrow.end in groups
        }
        traffic: Counter[str] = Counter()
        for arrow, count in of_scope.items():
            traffic[arrow.start] += count
            traffic[arrow.end] += count

        inside = sorted(
            groups, key=lambda name: -_prominence(self.size(groups[name]), 2 + traffic[name])
        )
        outside = [name for name, _ in traffic.most_common() if name not in groups]
        shown = inside[:_MOST_PARTS] + outside[:_MOST_NEIGHBOURS]
        arrows = [arrow for arrow in of_scope if arrow.start in shown and arrow.end in shown]
        drawn = _most_telling_first(arrows, shown, counts)[:_MOST_ARROWS]
        return {
            "parts": [(name, len(groups.get(name, ())), name in groups) for name in shown],
            "arrows": [
                (shown.index(arrow.start), shown.index(arrow.end), counts[arrow]) for arrow in drawn
            ],
            "more_parts": len(inside[_MOST_PARTS:]),
            "more_arrows": len(arrows) - len(drawn),
        }

    def _importing_files(self, groups: _Groups) -> Counter[_Arrow]:
        """Returns, for each two parts, how many files of the first import from the second."""
        part_of = {path: name for name, paths in groups.items() for path in paths}
        for path in self.imports:
            if path not in part_of:
                part_of[path] = _neighbour(path, groups)
        counts: Counter[_Arrow] = Counter()
        for path, targets in self.imports.items():
            start = part_of[path]
            ends = {part_of[target] for target in targets} - {start}
            counts.update(_Arrow(start, end) for end in sorted(ends))
        return counts

    def _groups(self) -> _Groups:
        """Returns the parts of the scope.

        The largest folder is opened for as long as it holds half of the code, or what is in it
        still fits.
        """
        groups = _children("", self.sources)
        total = self.size(self.sources)
        while folders := [name for name in groups if name.endswith("/")]:
            largest = max(folders, key=lambda name: self.size(groups[name]))
            inner = _children(largest, groups[largest])
            holds_half = 2 * self.size(groups[largest]) > total
            still_fits = len(groups) - 1 + len(inner) <= _MOST_PARTS
            if not holds_half and not still_fits:
                break
            del groups[largest]
            groups.update(inner)
        return groups


def _prominence(lines: int, connections: float) -> float:
    """Returns a blend, since length alone would favour tables, and imports alone small helpers."""
    return math.sqrt(lines) * math.log(connections)


def _most_telling_first(
    arrows: list[_Arrow], parts: list[str], counts: Counter[_Arrow]
) -> list[_Arrow]:
    heaviest_first = sorted(arrows, key=lambda arrow: -counts[arrow])
    # Each part keeps its strongest arrow, so that none looks unused because the drawing is full.
    strongest = []
    for part in parts:
        touching = [arrow for arrow in heaviest_first if part in arrow]
        strongest += touching[:1]

    def has_detour(arrow: _Arrow) -> bool:
        return any(
            _Arrow(arrow.start, via) in counts and _Arrow(via, arrow.end) in counts for via in parts
        )

    # An arrow that no detour implies says more about the layers than a heavier one that is implied.
    direct = [arrow for arrow in heaviest_first if not has_detour(arrow)]
    return list(dict.fromkeys(strongest + direct + heaviest_first))


def _is_compiled(index: Index, path: str) -> bool:
    """Returns whether it was built from a source that is here too, as in a published package."""
    return any(source in index.files for source in _possible_sources(path))


def _possible_sources(path: str) -> Iterator[str]:
    """Yields the paths from which a file may have been built: beside it, or under `src`."""
    for compiled in _COMPILED:
        for output in filter(path.endswith, compiled.outputs):
            stem = path.removesuffix(output)
            for twin in (stem, f"src/{stem}", f"src/{stem.partition('/')[2]}"):
                yield from (twin + ending for ending in compiled.sources)


def _imported(index: Index, imports: Imports, path: str) -> list[str]:
    """Returns the files that one imports when it runs.

    Python's imports for the type checker mostly point against the real direction.
    """
    if not (path.endswith(".py") and index.mentioning("TYPE_CHECKING", [path])):
        return imports.of(path)
    running = re.sub(_FOR_THE_TYPE_CHECKER, "", index.text(path))
    targets: list[str] = []
    for written in index.written_imports(path):
        if written in running:
            targets += imports.resolve(path, written)
    return [target for target in dict.fromkeys(targets) if target != path]


def _children(folder: str, paths: list[str]) -> _Groups:
    """Returns the paths, grouped by the file or folder directly inside `folder` that has them."""
    children = defaultdict(list)
    for path in paths:
        children[_child(folder, path)].append(path)
    return dict(children)


def _child(folder: str, path: str) -> str:
    name, slash, _ = path[len(folder) :].partition("/")
    return folder + name + slash


def _neighbour(path: str, groups: _Groups) -> str:
    """Returns the largest folder around a file that holds nothing of the scope, or the file."""
    shared = max((shared_start([path, name]).rfind("/") + 1 for name in groups), default=0)
    return _child(path[:shared], path)
