"""Ranks files for a request. A file's score is the weighted sum of its signals, times a prior from what it is like."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

from ensembra.languages import language_of
from ensembra.scan.code.imports import Imports
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import Symbol
from ensembra.scan.ranking import query
from ensembra.scan.ranking.clues import WORDS, Signal, Signals

FILES = 10  # how many a reader is shown
# `python -m benchmarks.fitting` fits these two tables.
WEIGHTS = {
    "words": 2.05,
    "definitions": 1.49,
    "path": 1.38,
    "home": 0.51,
    "named": 1.21,
    "pointed": 0.9,
    "window": 2.36,
    "phrases": 1.01,
    "module": 0.58,
    "imported": 1.23,
    "folder": 0.64,
    "kindred": 0.56,
}
TRAITS = {
    "branching": 0.1,
    "length": -0.08,
    "commented": -0.26,
    "aside": -0.49,
    "minor language": -0.3,
}
_RELATIVE = (
    "words",
    "definitions",
    "path",
    "window",
    "phrases",
)  # they have no unit, so the best file's is 1
_KINDS = {
    exclusions.SOURCE: 1.0,
    exclusions.TEST: 0.4,
    exclusions.DOC: 0.4,
    exclusions.CONFIG: 0.6,
    exclusions.OTHER: 0.6,
}
_ASKED_FOR = {
    exclusions.TEST: "test spec",
    exclusions.DOC: "docs documentation readme changelog typo",
}
_SIDE_SHOW = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|bench\w*|docs?|man|fixtures|website|mocks?|fakes?)/|\.(?:d\.ts|pyi)$"
)
CANDIDATES = 40  # how many files get the costlier signals


class Passage(NamedTuple):
    score: float
    symbol: Symbol


class Ranking:
    """`paths` is every file that matches, best first. `values` is what each word of the request is worth."""

    def __init__(self, index: Index, request: str, paths: Iterable[str] = ()) -> None:
        self.index, self.query, self.imports = (
            index,
            query.read(index, request, paths),
            Imports(index),
        )
        self._signals = signals = Signals(index, self.query)
        self.values, self.defines = signals.values, signals.defines
        self._passages: dict[str, list[Passage]] = {}
        asked = [
            kind
            for kind, words in _ASKED_FOR.items()
            if self.query.title & set(index.lexicon.code(words))
        ]
        self._kinds = {**_KINDS, **dict.fromkeys(asked, 0.8)}
        self.traits = _traits(index)
        self._priors = {
            path: math.exp(sum(map(mul, TRAITS.values(), row))) for path, row in self.traits.items()
        }
        aside = filter(_SIDE_SHOW.search, index.paths(exclusions.CONFIG, exclusions.OTHER))
        self._priors.update(dict.fromkeys(aside, math.exp(TRAITS["aside"])))
        self._given = {place.path for place in self.query.places if place.weight == query.GIVEN}
        self.evidence: dict[str, Signal] = {}
        self.scores: Signal = defaultdict(float)
        self._add(signals.of_every_file())
        self.candidates = self._best(self.scores)[:CANDIDATES]
        self._add(signals.of_candidates(self.candidates))
        self._add(signals.of_neighbours(self.scores, self._best(self.candidates), self.imports))
        self.paths = self._best(self.scores)

    def _best(self, paths: Iterable[str]) -> list[str]:
        ordered = sorted(sorted(paths), key=self.scores.__getitem__, reverse=True)
        return (
            sorted(ordered, key=self._given.__contains__, reverse=True) if self._given else ordered
        )

    def _add(self, signals: dict[str, Signal]) -> None:
        files, by_kind, prior = self.index.files, self._kinds, self._priors.get
        for name, signal in signals.items():
            weighed = {
                path: value * by_kind[files[path].kind] for path, value in signal.items() if value
            }
            scale, weight = (
                max(weighed.values(), default=1) if name in _RELATIVE else 1,
                WEIGHTS[name],
            )
            self.evidence[name] = {path: value / scale for path, value in weighed.items()}
            for path, value in self.evidence[name].items():
                self.scores[path] += weight * value * prior(path, 1)

    def passages(self, path: str) -> list[Passage]:
        """The file's definitions that match, best first. For this, one runs up to the next."""
        if path not in self._passages:
            file = self.index.files[path]
            lines, symbols = file.code.split("\n"), self.index.symbols(path) if file.outline else []
            ends = [symbol.line - 1 for symbol in symbols[1:]] + [len(lines)]
            # The first line counts twice.
            codes = [
                lines[s.line - 1] + "".join(lines[s.line - 1 : end])
                for s, end in zip(symbols, ends)
            ]
            texts = [
                (symbol, code, 0.6 + 0.006 * len(code)) for symbol, code in zip(symbols, codes)
            ]
            scores = self._signals.bm25(texts)
            self._passages[path] = sorted(map(Passage, scores.values(), scores), reverse=True)
        return self._passages[path]

    def is_foreign(self) -> bool:
        """Whether the code lacks most of the request's words, as when they are in two languages."""
        files, telling = (
            [self.index.files[path] for path in self._signals.sources],
            self.query.telling[:WORDS],
        )
        held = [
            c for c in telling if c and any(c in file.code or c in file.named for file in files)
        ]
        return len(held) < 0.3 * len(telling)

    def reason(self, path: str) -> str:
        """Why the file is ranked, in a few words."""
        file, spelled = self.index.files[path], self.query.shown
        places = [place for place in self.query.places if place.path == path]
        names = [
            name
            for name, worth in sorted(self.defines.get(path, {}).items(), key=lambda n: -n[1])
            if worth > 0.2
        ]
        held = [
            spelled[c] for c in self.values if c in spelled and (c in file.code or c in file.named)
        ]
        best = [passage.symbol for passage in self.passages(path)[:1]]
        parts = [
            *(
                f"line {place.line} is in the request" if place.line else "named in the request"
                for place in places[:1]
            ),
            f"defines {', '.join(names[:3])}" if names else "",
            f"has {', '.join(held[:4])}" if held else "",
            *(f"best in {symbol.name}:{symbol.line}" for symbol in best),
        ]
        return "; ".join(filter(None, parts)) or "has parts of the request's words"


def _traits(index: Index) -> dict[str, tuple[float, ...]]:
    """By source file, in the order of `TRAITS`. Fixes go where the decisions are, and seldom to a facade or a table."""
    languages = [language_of(path) for path, _ in index.sources]
    names = [language.name if language else "" for language in languages]
    sizes = Counter[str]()
    for name, (_, file) in zip(names, index.sources):
        sizes[name] += file.size
    minor = {
        name: max(0, 1 - 4 * size / max(1, sum(sizes.values()))) for name, size in sizes.items()
    }
    return {
        path: (
            math.log1p(file.branches),
            math.log1p(len(file.code) / 10),
            file.commented,
            _SIDE_SHOW.search(path) is not None,
            minor[name],
        )
        for name, (path, file) in zip(names, index.sources)
    }
