"""The evidence that a request is about a file, one signal at a time. `ranking` weighs them.

Loops over every file take one file at a time. Word by word, a large project would not fit the CPU's cache.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from itertools import compress, repeat
from operator import contains, mul
from typing import TypeVar

from ensembra.scan.code.imports import Imports, file_name
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.query import Query

Signal = dict[str, float]  # by path
_Key = TypeVar("_Key")
WORDS = 50  # how many of the request's are searched for
_WINDOW = 100  # in words: about a dozen lines
_IMPORTERS, _LEADERS = 10, 4  # how many of the best files speak for others
_FEW = 8  # candidates


class Signals:
    """`values` is what each word of the request is worth. `defines` is, by file, the names in it that are defined."""

    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self.sources = index.paths(exclusions.SOURCE) or list(index.files)
        self._codes = [index.files[path].code for path in self.sources]
        likely = sorted(query.weights, key=query.weights.__getitem__, reverse=True)[: 4 * WORDS]
        self._rarities = _rarities(self._codes, likely)
        values = {letter: query.weights[letter] * self._rarities[letter] for letter in likely}
        self.values = dict(sorted(values.items(), key=lambda item: -item[1])[:WORDS])
        self.defines = self._defined_names()
        self._windows: dict[str, tuple[float, str]] = {}

    def of_every_file(self) -> dict[str, Signal]:
        files, sources = self._index.files, self._index.sources
        length = sum(map(len, self._codes)) / max(1, len(self._codes)) or 1
        names = sum(len(file.defined) for _, file in sources) / max(1, len(sources)) or 1
        return {
            "words": self.bm25(
                [(path, f.code, 0.4 + 1.1 * len(f.code) / length) for path, f in files.items()]
            ),
            "definitions": self.bm25(
                [(path, f.defined, 0.5 + 0.7 * len(f.defined) / names) for path, f in sources]
            ),
            "path": self._in_paths(),
            "home": _damped(self._home()),
            "named": _damped(self._named()),
            "pointed": {
                place.path: place.weight
                for place in sorted(self._query.places, key=lambda p: p.weight)
            },
        }

    def of_candidates(self, paths: list[str]) -> dict[str, Signal]:
        """These cost too much to ask of every file."""
        codes, weights = [self._index.files[path].code for path in paths], self._query.weights
        # A word that all the candidates have does not tell them apart, however rare it is elsewhere.
        rarities = _rarities(codes, list(self.values))
        telling = {
            letter: math.sqrt(value * weights[letter] * rarities[letter])
            for letter, value in self.values.items()
        }
        self._windows = {path: self._best_window(path, telling) for path in paths}
        own = {
            path: self._index.lexicon.letter(file_name(path).replace("-", "_")) for path in paths
        }
        most = max(self.values.values(), default=1)
        return {
            "window": {path: worth for path, (worth, _) in self._windows.items()},
            "phrases": self._phrases(paths),
            "module": {
                path: (self.values.get(letter, 0) / most) ** 2 for path, letter in own.items()
            },
        }

    def of_neighbours(
        self, scores: Signal, paths: list[str], imports: Imports
    ) -> dict[str, Signal]:
        """A fault often lies next to the code that has the symptom's words. `paths` are the candidates, best first."""
        odds = {
            path: math.exp(scores[path] - scores[paths[0]])
            for path in paths
            if self._index.files[path].outline
        }
        imported: Signal = defaultdict(float)
        for importer in list(odds)[:_IMPORTERS]:
            for path in filter(odds.__contains__, imports.of(importer)):
                imported[path] += odds[importer]
        folders: Signal = defaultdict(float)
        for path, chance in odds.items():
            folders[path.rpartition("/")[0]] += chance
        total = sum(odds.values()) or 1
        return {
            "imported": _damped(imported),
            "folder": {
                path: (folders[path.rpartition("/")[0]] - chance) / total
                for path, chance in odds.items()
            },
            "kindred": _damped(self._kindred(odds)),
        }

    def bm25(self, texts: list[tuple[_Key, str, float]]) -> dict[_Key, float]:
        """Each text comes with the count at which a word earns half of its value there."""
        scores: dict[_Key, float] = defaultdict(float)
        for key, code, half in texts:
            for letter, value in self.values.items():
                if letter in code:
                    count = code.count(letter)
                    scores[key] += value * count / (count + half)
        return scores

    def _in_paths(self) -> Signal:
        files, weights = self._index.files, self._query.weights
        holders = Counter("".join(["".join(set(files[path].named)) for path in self.sources]))
        worth = {
            letter: weight * _rarity(holders[letter], len(self.sources))
            for letter, weight in weights.items()
        }
        named = {path: worth.keys() & file.named for path, file in files.items()}
        return {
            path: math.fsum(map(worth.__getitem__, held)) for path, held in named.items() if held
        }

    def _home(self) -> Signal:
        """How much of the project's use of the first line's words is in this one file."""
        letters = list(filter(self._query.title.__contains__, self.values))
        rows = [
            [code.count(letter) if letter in code else 0 for letter in letters]
            for code in self._codes
        ]
        each = [
            self._query.weights[letter] / (sum(column) + 2)
            for letter, column in zip(letters, zip(*rows))
        ]
        return {path: sum(map(mul, each, row)) for path, row in zip(self.sources, rows) if any(row)}

    def _defined_names(self) -> dict[str, Signal]:
        """A name that many files define says little."""
        index, query = self._index, self._query
        found: dict[str, Signal] = defaultdict(dict)
        for name, sureness in sorted(query.names.items(), key=lambda item: -item[1])[: 2 * WORDS]:
            definers = (
                index.defining(name)
                if index.lexicon.letter(name) in query.spelled or len(name) < 2
                else []
            )
            for path in definers:
                found[path][name] = sureness / len(definers)
        return dict(found)

    def _named(self) -> Signal:
        """So does a name that many files use."""
        letter, rarest = self._index.lexicon.letter, _rarity(0, len(self._codes))
        names = {name for defined in self.defines.values() for name in defined}
        unknown = set(map(letter, names)) - self._rarities.keys() - {""}
        rarities = {"": rarest, **self._rarities, **_rarities(self._codes, list(unknown))}
        worth = {name: 2 * rarities[letter(name)] / rarest for name in names}
        return {
            path: sum([sureness * worth[name] for name, sureness in defined.items()])
            for path, defined in self.defines.items()
        }

    def _best_window(self, path: str, values: Signal) -> tuple[float, str]:
        """The stretch of the file that has most of the request, after its worth. The path's words count in each."""
        file, step = self._index.files[path], _WINDOW // 2
        starts = range(0, max(1, len(file.code) - step), step)
        windows = [file.code[at : at + _WINDOW] for at in starts] if file.outline else [file.code]
        sums, everywhere = [0.0] * len(windows), 0.0
        for letter, value in values.items():
            if letter in file.named:
                everywhere += value
            elif letter in file.code:
                for at in compress(range(len(windows)), map(contains, windows, repeat(letter))):
                    sums[at] += value
        best = windows[sums.index(max(sums))]
        # Outside source, the order of the words is not kept, and a long file is less likely to have them together.
        return everywhere + max(sums) * (_WINDOW / max(_WINDOW, len(best))) ** 0.25, best

    def _kindred(self, odds: Signal) -> Signal:
        """Rare words that stand beside the request's in the best files. They are the code's terms for the matter."""
        found: Signal = defaultdict(float)
        for leader in list(odds)[:_LEADERS]:
            others = {path: self._index.files[path].code for path in odds if path != leader}
            for letter in sorted(set(self._windows[leader][1]) - self.values.keys()):
                holders = list(compress(others, map(contains, others.values(), repeat(letter))))
                for path in holders if len(holders) <= _FEW else ():
                    found[path] += odds[leader] / len(holders)
        return found

    def _phrases(self, paths: list[str]) -> Signal:
        """Pairs of words that are neighbours in the request too, which also finds a quoted error message."""
        values, files = self.values, self._index.files
        codes = {path: files[path].code for path in paths if files[path].outline}
        pairs = dict.fromkeys(
            line[at : at + 2] for line in self._query.lines for at in range(len(line) - 1)
        )
        worth = {pair: min(values.get(pair[0], 0), values.get(pair[1], 0)) for pair in pairs}
        found: Signal = defaultdict(float)
        for pair in sorted(filter(worth.get, worth), key=worth.__getitem__, reverse=True)[:WORDS]:
            first, second, turned = pair[0], pair[1], pair[::-1]
            holders = [
                p
                for p, c in codes.items()
                if first in c and second in c and (pair in c or turned in c)
            ]
            for path in holders:
                found[path] += worth[pair] * math.log(1 + len(paths) / len(holders))
        return found


def _damped(signal: Signal) -> Signal:
    return {path: math.log1p(value) for path, value in signal.items()}


def _rarities(codes: list[str], letters: list[str]) -> dict[str, float]:
    holders = Counter([letter for code in codes for letter in letters if letter in code])
    return {letter: _rarity(holders[letter], len(codes)) for letter in letters}


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))
