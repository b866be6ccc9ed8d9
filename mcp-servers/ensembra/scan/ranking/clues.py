"""The evidence that a request is about a file, one clue at a time. `ranking` weighs them.

A `word` here is its one character in the lexicon, and a file's words are a string of those. Loops
over every file take one file at a time. Word by word, a large project would not fit the CPU's
cache.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress, repeat
from operator import contains, mul
from typing import Literal, NamedTuple, TypeVar

from ensembra.scan.code.imports import Imports, file_name
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.query import Query

ClueName = Literal[
    "words",
    "definitions",
    "path",
    "home",
    "named",
    "pointed",
    "window",
    "phrases",
    "module",
    "imported",
    "folder",
    "kindred",
]
Clue = dict[str, float]  # by path
_Key = TypeVar("_Key")

WORDS = 50  # how many of the request's are searched for
_WORDS_CONSIDERED = 4 * WORDS  # the heaviest, of which the rarity is worked out
_NAMES_CONSIDERED = 2 * WORDS
_WINDOW = 100  # in words: about a dozen lines
_UNORDERED_DISCOUNT = 0.25  # an exponent; see `_best_window`
_HOME_SMOOTHING = 2  # uses of each word that are taken to be in no file
_RAREST_NAME_WORTH = 2
# How many of the best files speak for what they import, and for those with kindred words.
_LEADING_IMPORTERS = 10
_LEADING_KIN = 4
_MOST_KIN = 8  # a word that more candidates have is not rare


class Saturation(NamedTuple):
    """BM25's count at which a word earns half of its value in a text. It grows with the text."""

    least: float
    growth: float  # with each `unit` of length
    unit: float = 1


class _Window(NamedTuple):
    worth: float
    words: str


class Clues:
    def __init__(self, index: Index, query: Query) -> None:
        self._index = index
        self._query = query
        self.sources = index.paths(exclusions.SOURCE) or list(index.files)
        self._source_words = [index.files[path].encoded for path in self.sources]
        heaviest = _highest_first(query.weights)[:_WORDS_CONSIDERED]
        self._rarities = rarities(self._source_words, heaviest)
        values = {word: query.weights[word] * self._rarities[word] for word in heaviest}
        # What each word of the request is worth, the most first.
        self.values = {word: values[word] for word in _highest_first(values)[:WORDS]}
        # By file, the names in the request that it defines, and how much each says.
        self.defines = self._defined_names()
        self._windows: dict[str, _Window] = {}  # by candidate

    def of_every_file(self) -> dict[ClueName, Clue]:
        texts = [(path, file.encoded) for path, file in self._index.files.items()]
        definitions = [(path, file.encoded_names) for path, file in self._index.sources]
        usual_text = _average_length(self._source_words)
        usual_definitions = _average_length([names for _, names in definitions])
        heaviest_last = sorted(self._query.places, key=lambda place: place.weight)
        return {
            "words": bm25(self.values, texts, Saturation(least=0.4, growth=1.1, unit=usual_text)),
            "definitions": bm25(
                self.values, definitions, Saturation(least=0.5, growth=0.7, unit=usual_definitions)
            ),
            "path": self._in_paths(),
            "home": _damped(self._home()),
            "named": _damped(self._named()),
            "pointed": {place.path: place.weight for place in heaviest_last},
        }

    def of_candidates(self, paths: list[str]) -> dict[ClueName, Clue]:
        """Returns the clues that cost too much to ask of every file."""
        # A word that all the candidates have does not tell them apart, even if it is rare.
        rarity = rarities([self._index.files[path].encoded for path in paths], list(self.values))
        telling = {
            word: math.sqrt(value * self._query.weights[word] * rarity[word])
            for word, value in self.values.items()
        }
        self._windows = {path: self._best_window(path, telling) for path in paths}
        return {
            "window": {path: window.worth for path, window in self._windows.items()},
            "phrases": self._phrases(paths),
            "module": self._own_names(paths),
        }

    def of_neighbours(
        self, scores: Clue, paths: list[str], imports: Imports
    ) -> dict[ClueName, Clue]:
        """Returns what the best candidates say for the others. `paths` has the best first.

        A fault often lies next to the code that has the symptom's words. This needs the windows
        that `of_candidates` finds.
        """
        odds = {
            path: math.exp(scores[path] - scores[paths[0]])
            for path in paths
            if self._index.files[path].outline
        }
        return {
            "imported": _damped(_imported(odds, imports)),
            "folder": _beside(odds),
            "kindred": _damped(self._kindred(odds)),
        }

    def _in_paths(self) -> Clue:
        """Returns the worth of the request's words in each path, by their rarity among paths."""
        files = self._index.files
        holders = Counter(
            "".join(["".join(set(files[path].encoded_path)) for path in self.sources])
        )
        worth = {
            word: weight * _rarity(holders[word], len(self.sources))
            for word, weight in self._query.weights.items()
        }
        found = {}
        for path, file in files.items():
            held = worth.keys() & file.encoded_path
            if held:
                found[path] = math.fsum(worth[word] for word in held)  # the same in any order
        return found

    def _home(self) -> Clue:
        """Returns how much of the project's use of the first line's words is in each file."""
        title = [word for word in self.values if word in self._query.title]
        counts_by_file = [
            [text.count(word) if word in text else 0 for word in title]
            for text in self._source_words
        ]
        totals = map(sum, zip(*counts_by_file))
        worth_of_a_use = [
            self._query.weights[word] / (total + _HOME_SMOOTHING)
            for word, total in zip(title, totals)
        ]
        return {
            path: sum(map(mul, worth_of_a_use, counts))
            for path, counts in zip(self.sources, counts_by_file)
            if any(counts)
        }

    def _defined_names(self) -> dict[str, dict[str, float]]:
        """Returns the request's names that each file defines. One that many define says little."""
        names = self._query.names
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for name in _highest_first(names)[:_NAMES_CONSIDERED]:
            # A name of one character is in no lexicon.
            if len(name) > 1 and self._index.lexicon.character_of(name) not in self._query.spelled:
                continue
            definers = self._index.defining(name)
            for path in definers:
                found[path][name] = names[name] / len(definers)
        return dict(found)

    def _named(self) -> Clue:
        """Returns the worth of the names that each file defines. One that many use says little."""
        names = {name for defined in self.defines.values() for name in defined}
        word_of = {name: self._index.lexicon.character_of(name) for name in names}
        unrated = set(word_of.values()) - self._rarities.keys() - {""}
        rarest = _rarity(0, len(self._source_words))
        rarity = {"": rarest, **self._rarities, **rarities(self._source_words, list(unrated))}
        worth = {name: _RAREST_NAME_WORTH * rarity[word_of[name]] / rarest for name in names}
        return {
            path: sum([sureness * worth[name] for name, sureness in defined.items()])
            for path, defined in self.defines.items()
        }

    def _own_names(self, paths: list[str]) -> Clue:
        """Returns how near each file's own name comes to being the request's best word."""
        best = max(self.values.values(), default=1)
        found = {}
        for path in paths:
            word = self._index.lexicon.character_of(file_name(path).replace("-", "_"))
            found[path] = (self.values.get(word, 0) / best) ** 2
        return found

    def _best_window(self, path: str, values: dict[str, float]) -> _Window:
        """Returns the file's stretch with most of the request. The path's words count in each."""
        file = self._index.files[path]
        windows = _overlapping_windows(file.encoded) if file.outline else [file.encoded]
        sums = [0.0] * len(windows)
        in_path = 0.0
        for word, value in values.items():
            if word in file.encoded_path:
                in_path += value
            elif word in file.encoded:
                for at in _holding(word, range(len(windows)), windows):
                    sums[at] += value
        most = max(sums)
        best = windows[sums.index(most)]
        # Outside source, the order of the words is not kept, and a long file is less likely to
        # have them together.
        together = (_WINDOW / max(_WINDOW, len(best))) ** _UNORDERED_DISCOUNT
        return _Window(in_path + most * together, best)

    def _kindred(self, odds: Clue) -> Clue:
        """Returns a score for having the rare words that stand by the request's in the best files.

        Those are the code's own terms for the matter.
        """
        found: Clue = defaultdict(float)
        for leader in list(odds)[:_LEADING_KIN]:
            others = {path: self._index.files[path].encoded for path in odds if path != leader}
            for word in sorted(set(self._windows[leader].words) - self.values.keys()):
                holders = _holding(word, others, others.values())
                if len(holders) > _MOST_KIN:
                    continue
                for path in holders:
                    found[path] += odds[leader] / len(holders)
        return found

    def _phrases(self, paths: list[str]) -> Clue:
        """Returns a score for pairs of words that are neighbours in the request too.

        This also finds a quoted error message.
        """
        files = self._index.files
        texts = {path: files[path].encoded for path in paths if files[path].outline}
        worth = self._pairs()
        found: Clue = defaultdict(float)
        for pair in _highest_first(worth)[:WORDS]:
            holders = _holding_pair(pair, texts)
            for path in holders:
                found[path] += worth[pair] * math.log(1 + len(paths) / len(holders))
        return found

    def _pairs(self) -> dict[str, float]:
        """Returns each two neighbouring words of the request, with the lesser one's worth."""
        worth = {}
        for line in self._query.lines:
            for first, second in zip(line, line[1:]):
                if first in self.values and second in self.values:
                    worth[first + second] = min(self.values[first], self.values[second])
        return worth


def bm25(
    values: dict[str, float], texts: Iterable[tuple[_Key, str]], saturation: Saturation
) -> dict[_Key, float]:
    """Returns, by its key, the score of each encoded text that has one of the valued words."""
    least, growth, unit = saturation
    scores: dict[_Key, float] = defaultdict(float)
    for key, text in texts:
        half = least + growth * len(text) / unit
        for word, value in values.items():
            if word in text:  # quicker than counting, and mostly false
                count = text.count(word)
                scores[key] += value * count / (count + half)
    return scores


def _imported(odds: Clue, imports: Imports) -> Clue:
    """Returns, for each candidate, the odds of the best files that import it."""
    found: Clue = defaultdict(float)
    for importer in list(odds)[:_LEADING_IMPORTERS]:
        for path in imports.of(importer):
            if path in odds:
                found[path] += odds[importer]
    return found


def _beside(odds: Clue) -> Clue:
    """Returns, for each candidate, the share of all odds that the others in its folder have."""
    by_folder: dict[str, float] = defaultdict(float)
    for path, own in odds.items():
        by_folder[path.rpartition("/")[0]] += own
    total = sum(odds.values()) or 1
    return {path: (by_folder[path.rpartition("/")[0]] - own) / total for path, own in odds.items()}


def _overlapping_windows(text: str) -> list[str]:
    step = _WINDOW // 2
    return [text[start : start + _WINDOW] for start in range(0, max(1, len(text) - step), step)]


def _holding(word: str, keys: Iterable[_Key], texts: Iterable[str]) -> list[_Key]:
    """Returns the keys of the texts that have the word. This loop is hot, so it stays inside C."""
    return list(compress(keys, map(contains, texts, repeat(word))))


def _holding_pair(pair: str, texts: dict[str, str]) -> list[str]:
    """Returns the paths of the texts that have the two words side by side, in either order."""
    first = pair[0]
    second = pair[1]
    turned = second + first
    # Looking for one character is much quicker than looking for two, so that comes first.
    return [
        path
        for path, text in texts.items()
        if first in text and second in text and (pair in text or turned in text)
    ]


def _highest_first(values: dict[str, float]) -> list[str]:
    return sorted(values, key=values.__getitem__, reverse=True)


def _average_length(texts: list[str]) -> float:
    """Returns the texts' average length, or 1 in place of 0, since it is divided by."""
    return sum(map(len, texts)) / max(1, len(texts)) or 1


def _damped(clue: Clue) -> Clue:
    return {path: math.log1p(value) for path, value in clue.items()}


def rarities(texts: list[str], words: list[str]) -> dict[str, float]:
    holders = Counter([word for text in texts for word in words if word in text])
    return {word: _rarity(holders[word], len(texts)) for word in words}


def _rarity(holders: int, among: int) -> float:
    """Returns BM25's inverse document frequency."""
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))
