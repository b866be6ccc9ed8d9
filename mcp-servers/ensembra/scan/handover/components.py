"""Groups source files into a few parts, and counts the imports between them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict

from ensembra.json_schema import Json
from ensembra.scan.code.imports import Imports
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.text import shared_start

MOST_PARTS, MOST_NEIGHBOURS, MOST_ARROWS = 12, 4, 20
_ASIDE = re.compile(
    r"(?i)(?:^|/)(?:examples?|samples?|demos?|docs?|bench(?:marks?)?|fixtures|locales?)/|^\.|/migrations/\d"
)


def is_aside(path: str) -> bool:
    """Code that comes with the product and says little about how it is built."""
    return _ASIDE.search(path) is not None


class Parts:
    def __init__(self, index: Index, files: list[str]) -> None:
        self._index, imports = index, Imports(index)
        written = {
            p
            for p in index.paths(exclusions.SOURCE)
            if index.files[p].size and not _is_compiled(index, p)
        }
        sources = [path for path in files if path in written]
        self.sources = [path for path in sources if not is_aside(path)] or sources
        everywhere = {*self.sources, *(path for path in written if not is_aside(path))}
        self.imports = {
            path: [to for to in _imported(index, imports, path) if to in everywhere]
            for path in sorted(everywhere)
        }
        self.importers = Counter(target for targets in self.imports.values() for target in targets)

    def lines(self, path: str) -> int:
        return max(1, self._index.files[path].code.count("\n"))

    def central(self) -> list[str]:
        """Long and well connected first. Length alone would favour tables, and imports alone small helpers."""

        def weight(path: str) -> float:
            return math.sqrt(self.lines(path)) * math.log(
                2 + self.importers[path] + len(self.imports[path]) / 3
            )

        return sorted(self.sources, key=weight, reverse=True)

    def cycles(self) -> list[str]:
        pairs = (
            (path, other) for path in self.central() for other in self.imports[path] if path < other
        )
        return [f"{path} and {other}" for path, other in pairs if path in self.imports[other]]

    def graph(self) -> Json:
        """`parts` are [name, files, whether in the scope]; `arrows` are [from, to, importing files], by position."""
        groups = self._groups()
        part_of = {path: name for name, paths in groups.items() for path in paths}
        part_of.update(
            {path: _neighbour(path, groups) for path in self.imports if path not in part_of}
        )
        counts: Counter[tuple[str, str]] = Counter()
        for path, targets in self.imports.items():
            counts.update(
                (part_of[path], end)
                for end in sorted({part_of[to] for to in targets} - {part_of[path]})
            )
        traffic: Counter[str] = Counter()
        for pair, count in counts.items():
            traffic.update(
                dict.fromkeys(pair, count) if pair[0] in groups or pair[1] in groups else {}
            )
        inside = sorted(
            groups,
            key=lambda name: -math.sqrt(self._size(groups[name])) * math.log(2 + traffic[name]),
        )
        outside = [name for name, _ in traffic.most_common() if name not in groups]
        shown = inside[:MOST_PARTS] + outside[:MOST_NEIGHBOURS]
        arrows = [
            pair
            for pair, _ in counts.most_common()
            if set(pair) <= set(shown) and groups.keys() & pair
        ]
        # Each part keeps its strongest arrow, so that none looks unused only because the drawing is full.
        strongest = [
            pair for name in shown for pair in [pair for pair in arrows if name in pair][:1]
        ]
        # After that, an arrow that no detour implies says more about the layers than a heavier one that is implied.
        direct = [
            (a, b) for a, b in arrows if not any(counts[a, via] and counts[via, b] for via in shown)
        ]
        drawn = list(dict.fromkeys(strongest + direct + arrows))[:MOST_ARROWS]
        return {
            "parts": [[name, len(groups.get(name, ())), name in groups] for name in shown],
            "arrows": [
                [shown.index(start), shown.index(end), counts[start, end]] for start, end in drawn
            ],
            "more_parts": len(inside[MOST_PARTS:]),
            "more_arrows": len(arrows) - len(drawn),
        }

    def _size(self, paths: list[str]) -> int:
        return sum(map(self.lines, paths))

    def _groups(self) -> dict[str, list[str]]:
        """The largest folder is opened for as long as it holds half of the code, or what is in it still fits."""
        groups, total = _children("", self.sources), self._size(self.sources)
        while closed := [name for name in groups if name.endswith("/")]:
            name = max(closed, key=lambda name: self._size(groups[name]))
            inner = _children(name, groups[name])
            if 2 * self._size(groups[name]) <= total and len(groups) + len(inner) > MOST_PARTS + 1:
                break
            del groups[name]
            groups.update(inner)
        return groups


def _is_compiled(index: Index, path: str) -> bool:
    """JavaScript that was built from TypeScript which is here too, as in a published package."""
    stem, built = re.subn(r"\.(?:[cm]?js|d\.[cm]?ts)$", "", path)
    twins = (stem, f"src/{stem}", f"src/{stem.partition('/')[2]}")
    return bool(built) and any(
        twin + ending in index.files for twin in twins for ending in (".ts", ".tsx")
    )


def _imported(index: Index, imports: Imports, path: str) -> list[str]:
    """Without Python's imports for the type checker, which mostly point against the real direction."""
    if not (path.endswith(".py") and index.mentioning("TYPE_CHECKING", [path])):
        return imports.of(path)
    running = re.sub(r"(?m)^if [\w.]*TYPE_CHECKING:.*\n(?:[ \t].*\n|\n)*", "", index.text(path))
    found = (
        to
        for written in index.written_imports(path)
        if written in running
        for to in imports.resolve(path, written)
    )
    return [target for target in dict.fromkeys(found) if target != path]


def _children(folder: str, paths: list[str]) -> dict[str, list[str]]:
    children = defaultdict(list)
    for path in paths:
        name, slash, _ = path[len(folder) :].partition("/")
        children[folder + name + slash].append(path)
    return dict(children)


def _neighbour(path: str, groups: dict[str, list[str]]) -> str:
    """The largest folder around a file outside the scope that holds nothing of the scope, or else the file."""
    shared = max(shared_start([path, name]).rfind("/") + 1 for name in groups) if groups else 0
    return next(iter(_children(path[:shared], [path])))
