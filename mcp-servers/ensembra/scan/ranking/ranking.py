"""Ranks files for a request.

A file's score is the weighted sum of its clues, times a prior from what it is like: its traits.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

from ensembra.folders import ASIDE_IN_A_RANKING
from ensembra.languages import row_of
from ensembra.scan.code.imports import Imports
from ensembra.scan.index import exclusions
from ensembra.scan.index.exclusions import FileKind
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import Symbol
from ensembra.scan.ranking.clues import WORDS, Clue, ClueName, Clues, Saturation, bm25
from ensembra.scan.ranking.query import GIVEN, read_query

FILES = 10  # how many a reader is shown
CANDIDATES = 40  # how many files get the costlier clues
# `python -m benchmarks.fitting` fits these two tables.
WEIGHTS: dict[ClueName, float] = {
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
# These clues have no unit, so the best file's is 1.
_RELATIVE: tuple[ClueName, ...] = ("words", "definitions", "path", "window", "phrases")
_KIND_FACTORS: dict[FileKind, float] = {
    exclusions.SOURCE: 1.0,
    exclusions.TEST: 0.4,
    exclusions.DOC: 0.4,
    exclusions.CONFIG: 0.6,
    exclusions.OTHER: 0.6,
}
# A kind of file counts for more if the request's first line has one of these words.
_ASKING_FOR: dict[FileKind, str] = {
    exclusions.TEST: "test spec",
    exclusions.DOC: "docs documentation readme changelog typo",
}
_ASKED_FOR_FACTOR = 0.8
_ASIDE = re.compile(ASIDE_IN_A_RANKING)
_WORDS_PER_LINE = 10
_MAJOR_LANGUAGE_SHARE = 0.25  # of the bytes of source
PASSAGE_SATURATION = Saturation(least=0.6, growth=0.006)
_FOREIGN_BELOW = 0.3  # the share of the request's words that the code has
# What is given as a reason.
_LEAST_NAME_WORTH = 0.2
_MOST_NAMES = 3
_MOST_WORDS = 4


class Passage(NamedTuple):
    score: float
    symbol: Symbol


class Traits(NamedTuple):
    """What a source file is like, in the order of `TRAITS`.

    Fixes go where the decisions are, and seldom to a facade or a table.
    """

    branching: float
    length: float
    commented: float
    aside: bool  # an example, a stub or the like
    minor_language: float


class Ranking:
    def __init__(self, index: Index, request: str, paths: Iterable[str] = ()) -> None:
        """Ranks the index's files. `paths` were given apart from the request, and come first."""
        self.index = index
        self.query = read_query(index, request, paths)
        self.imports = Imports(index)
        self.traits = _traits(index)
        self._clues = clues = Clues(index, self.query)
        self.values = clues.values  # what each word of the request is worth
        self.defines = clues.defines  # by file, the names in the request that it defines
        self._kind_factors = _kind_factors(index, self.query.title)
        self._priors = _priors(index, self.traits)
        self._given = {place.path for place in self.query.places if place.weight == GIVEN}
        self._passages: dict[str, list[Passage]] = {}

        self.evidence: dict[ClueName, Clue] = {}
        self.scores: Clue = defaultdict(float)
        self._add(clues.of_every_file())
        self.candidates = self._best_first(self.scores)[:CANDIDATES]
        self._add(clues.of_candidates(self.candidates))
        self._add(clues.of_neighbours(self.scores, self._best_first(self.candidates), self.imports))
        self.paths = self._best_first(self.scores)  # every file that matches

    def _best_first(self, paths: Iterable[str]) -> list[str]:
        """Returns the given paths and then the others, each by score, and ties by name."""
        ordered = sorted(paths)
        ordered.sort(key=self.scores.__getitem__, reverse=True)
        if self._given:
            ordered.sort(key=lambda path: path not in self._given)
        return ordered

    def _add(self, clues: dict[ClueName, Clue]) -> None:
        """Adds clues to the evidence and to the scores."""
        files = self.index.files
        for name, clue in clues.items():
            by_kind = {
                path: value * self._kind_factors[files[path].kind]
                for path, value in clue.items()
                if value
            }
            scale = max(by_kind.values(), default=1) if name in _RELATIVE else 1
            self.evidence[name] = {path: value / scale for path, value in by_kind.items()}
            weight = WEIGHTS[name]
            for path, value in self.evidence[name].items():
                self.scores[path] += weight * value * self._priors.get(path, 1)

    def passages(self, path: str) -> list[Passage]:
        """Returns the file's definitions that match the request, best first."""
        if path not in self._passages:
            scores = bm25(self.values, _encoded_definitions(self.index, path), PASSAGE_SATURATION)
            passages = [Passage(score, symbol) for symbol, score in scores.items()]
            self._passages[path] = sorted(passages, reverse=True)
        return self._passages[path]

    def is_foreign(self) -> bool:
        """Returns whether the code lacks most of the request's words, as in another language."""
        files = [self.index.files[path] for path in self._clues.sources]
        telling = self.query.telling[:WORDS]
        held = 0
        for word in filter(None, telling):
            if any(word in file.encoded or word in file.encoded_path for file in files):
                held += 1
        return held < _FOREIGN_BELOW * len(telling)

    def reason(self, path: str) -> str:
        """Returns why the file is ranked, in a few words."""
        parts = []
        place = next((place for place in self.query.places if place.path == path), None)
        if place and place.line:
            parts.append(f"line {place.line} is in the request")
        elif place:
            parts.append("named in the request")
        names = self._names_defined(path)
        if names:
            parts.append(f"defines {', '.join(names[:_MOST_NAMES])}")
        words = self._words_held(path)
        if words:
            parts.append(f"has {', '.join(words[:_MOST_WORDS])}")
        passages = self.passages(path)
        if passages:
            best = passages[0].symbol
            parts.append(f"best in {best.name}:{best.line}")
        return "; ".join(parts) or "has parts of the request's words"

    def _names_defined(self, path: str) -> list[str]:
        worth = self.defines.get(path, {})
        names = [name for name in worth if worth[name] > _LEAST_NAME_WORTH]
        return sorted(names, key=lambda name: -worth[name])

    def _words_held(self, path: str) -> list[str]:
        """Returns the request's words that the file has, as the request spells them."""
        file = self.index.files[path]
        shown = self.query.shown
        return [
            shown[word]
            for word in self.values
            if word in shown and (word in file.encoded or word in file.encoded_path)
        ]


def _encoded_definitions(index: Index, path: str) -> list[tuple[Symbol, str]]:
    """Returns each symbol of a source file with its words, up to the next symbol."""
    file = index.files[path]
    if not file.outline:
        return []
    lines = file.encoded.split("\n")
    symbols = index.symbols(path)
    ends = [symbol.line - 1 for symbol in symbols[1:]] + [len(lines)]
    found = []
    for symbol, end in zip(symbols, ends):
        start = symbol.line - 1
        found.append((symbol, lines[start] + "".join(lines[start:end])))  # the heading counts twice
    return found


def _kind_factors(index: Index, title: set[str]) -> dict[FileKind, float]:
    factors = dict(_KIND_FACTORS)
    for kind, words in _ASKING_FOR.items():
        if not title.isdisjoint(index.lexicon.encode(words)):
            factors[kind] = _ASKED_FOR_FACTOR
    return factors


def _priors(index: Index, traits: dict[str, Traits]) -> dict[str, float]:
    """Returns the factor of each file's score, for the files where it is not 1."""
    priors = {path: math.exp(sum(map(mul, TRAITS.values(), row))) for path, row in traits.items()}
    for path in index.paths(exclusions.CONFIG, exclusions.OTHER):
        if _ASIDE.search(path):
            priors[path] = math.exp(TRAITS["aside"])
    return priors


def _traits(index: Index) -> dict[str, Traits]:
    """Returns the traits of each source file."""
    languages = [row_of(path).name for path, _ in index.sources]
    sizes = Counter[str]()
    for language, (_, file) in zip(languages, index.sources):
        sizes[language] += file.size
    major_size = _MAJOR_LANGUAGE_SHARE * max(1, sum(sizes.values()))
    how_minor = {language: max(0, 1 - size / major_size) for language, size in sizes.items()}
    return {
        path: Traits(
            branching=math.log1p(file.branches),
            length=math.log1p(len(file.encoded) / _WORDS_PER_LINE),
            commented=file.commented,
            aside=_ASIDE.search(path) is not None,
            minor_language=how_minor[language],
        )
        for language, (path, file) in zip(languages, index.sources)
    }
