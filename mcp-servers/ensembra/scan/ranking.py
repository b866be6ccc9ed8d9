"""Ranks files for a request. Each signal is scaled to its best file, and a file's score is their weighted sum."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress, filterfalse, repeat
from operator import contains
from typing import NamedTuple, TypeVar

from ensembra.scan import kinds, query
from ensembra.scan.imports import Imports, file_name
from ensembra.scan.index import Index
from ensembra.scan.symbols import Symbol

FILES = 10  # how many a reader is shown
_Key = TypeVar("_Key")
_Signal = dict[str, float]  # by path
_WEIGHTS = {
    "words": 1.0,  # BM25
    "title": 2.0,  # how much of the first line the file has at all
    "path": 1.6,
    "definitions": 1.0,  # the request's words, among the names that the file defines
    "named": 0.9,  # it defines a name that the request quotes
    "pointed": 1.2,  # a path, a module or a frame in the request
    "passage": 1.2,  # its best single definition
    "heading": 0.7,  # a definition whose name is made of the first line's words
    "module": 0.6,  # the file is called by one of the most telling words
    "phrases": 1.0,
    "imported": 0.9,  # the best files import it
}
_PRIORS = {kinds.SOURCE: 1.0, kinds.TEST: 0.45, kinds.DOC: 0.45, kinds.CONFIG: 0.7, kinds.OTHER: 0.7}
_ASKED_FOR = {kinds.TEST: "test spec", kinds.DOC: "docs documentation readme changelog typo"}
_SIDE_SHOW = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|bench\w*|docs?|fixtures|website)/|\.(?:d\.ts|pyi)$")
_WORDS, _CLOSER = 50, 30  # how many words are searched for, and how many files get the costlier signals


class Passage(NamedTuple):
    score: float
    symbol: Symbol


class Ranking:
    """`paths` is every file that matches, best first. `values` is what each word of the request is worth."""

    def __init__(self, index: Index, request: str, paths: Iterable[str] = ()) -> None:
        self.index, self.query, self.imports = index, query.read(index, request, paths), Imports(index)
        self._sources = index.paths(kinds.SOURCE) or list(index.files)
        self._aside = set(filter(_SIDE_SHOW.search, self._sources))
        self._passages: dict[str, list[Passage]] = {}
        self._priors = {
            kind: 0.8 if self.query.title & set(index.lexicon.code(_ASKED_FOR.get(kind, ""))) else prior
            for kind, prior in _PRIORS.items()
        }
        self.values = self._values()
        self.defines = self._defined_names()
        self.scores: _Signal = defaultdict(float)
        for name, signal in self._of_every_file().items():
            self._add(name, signal)
        self._add("named", {path: math.log1p(sum(names.values())) for path, names in self.defines.items()}, 1)
        self._add("pointed", {place.path: place.weight for place in sorted(self.query.places, key=lambda p: p[2])}, 1)
        near = self._best()[:_CLOSER]
        self._add("passage", {path: self.passages(path)[0].score for path in near if self.passages(path)})
        self._add("heading", {path: self._heading(path) for path in near})
        self._add(
            "module", {path: self._own_name(path) ** 2 for path in near}, max(self.values.values(), default=1) ** 2
        )
        self._add("phrases", self._phrases(near))
        self._add("imported", self._imported(near))
        self.paths = self._best()

    def _best(self) -> list[str]:
        return sorted(sorted(self.scores), key=self.scores.__getitem__, reverse=True)

    def _add(self, name: str, signal: _Signal, scale: float = 0) -> None:
        files, priors = self.index.files, self._priors
        weighed = {path: value * priors[files[path].kind] for path, value in signal.items() if value}
        weight = _WEIGHTS[name] / (scale or max(weighed.values(), default=1))
        for path, value in weighed.items():
            self.scores[path] += weight * value * (0.7 if path in self._aside else 1)

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (max(0, len(self._sources) - holders) + 0.5) / (holders + 0.5))

    def _values(self) -> _Signal:
        codes = [self.index.files[path].code for path in self._sources]
        weights, values = self.query.weights, {}
        for letter in sorted(weights, key=weights.__getitem__, reverse=True)[: 4 * _WORDS]:
            values[letter] = weights[letter] * self._rarity(sum([letter in code for code in codes]))
        return dict(sorted(values.items(), key=lambda item: -item[1])[:_WORDS])

    def _of_every_file(self) -> dict[str, _Signal]:
        files, sources, weights = self.index.files, self._sources, self.query.weights
        length = sum(len(files[path].code) for path in sources) / max(1, len(sources)) or 1
        names = sum(len(files[path].defined) for path in sources) / max(1, len(sources)) or 1
        in_paths = Counter("".join(["".join(set(files[path].named)) for path in sources]))
        of_paths = {letter: weights[letter] * self._rarity(in_paths[letter]) for letter in weights}
        of_title = {letter: value for letter, value in self.values.items() if letter in self.query.title}
        named = {path: of_paths.keys() & file.named for path, file in files.items()}
        everywhere = [file.named + file.code for file in files.values()]
        title: _Signal = defaultdict(float)
        for letter, value in of_title.items():
            for path in compress(files, map(contains, everywhere, repeat(letter))):
                title[path] += value
        return {
            "words": self._bm25(
                [(path, file.code, 0.4 + 1.1 * len(file.code) / length) for path, file in files.items()]
            ),
            "title": title,
            "path": {path: math.fsum(map(of_paths.__getitem__, held)) for path, held in named.items() if held},
            "definitions": self._bm25(
                [(p, f.defined, 0.5 + 0.7 * len(f.defined) / names) for p, f in self.index.sources]
            ),
        }

    def _bm25(self, texts: list[tuple[_Key, str, float]]) -> dict[_Key, float]:
        """Each text comes with the count at which a word earns half of its value there."""
        scores: dict[_Key, float] = defaultdict(float)
        codes = [code for _, code, _ in texts]
        for letter, value in self.values.items():
            for key, code, half in compress(texts, map(contains, codes, repeat(letter))):
                count = code.count(letter)
                scores[key] += value * count / (count + half)
        return scores

    def _defined_names(self) -> dict[str, _Signal]:
        """By file, the names in the request that it defines. A name that many files define says little."""
        index = self.index
        found: dict[str, _Signal] = defaultdict(dict)
        for name, sureness in sorted(self.query.names.items(), key=lambda item: -item[1])[: 2 * _WORDS]:
            definers = index.defining(name) if index.lexicon.letter(name) in self.query.spelled or len(name) < 2 else []
            for path in definers:
                found[path][name] = sureness / len(definers)
        return dict(found)

    def passages(self, path: str) -> list[Passage]:
        """The file's definitions that match, best first. For this, one runs up to the next."""
        if path not in self._passages:
            file = self.index.files[path]
            lines, symbols = file.code.split("\n"), self.index.symbols(path) if file.outline else []
            ends = [symbol.line - 1 for symbol in symbols[1:]] + [len(lines)]
            # The first line counts twice.
            codes = [lines[s.line - 1] + "".join(lines[s.line - 1 : end]) for s, end in zip(symbols, ends)]
            scores = self._bm25([(symbol, code, 0.6 + 0.006 * len(code)) for symbol, code in zip(symbols, codes)])
            self._passages[path] = sorted(map(Passage, scores.values(), scores), reverse=True)
        return self._passages[path]

    def _own_name(self, path: str) -> float:
        return self.values.get(self.index.lexicon.letter(file_name(path)), 0)

    def _heading(self, path: str) -> float:
        best, title = 0.0, self.query.title
        for name in filterfalse(title.isdisjoint, self.index.files[path].defined.split("\n")):
            shared = [self.values.get(letter, 0) for letter in title.intersection(name)]
            best = max(best, math.fsum(shared) * len(shared) / len(name))
        return best

    def _phrases(self, paths: list[str]) -> _Signal:
        """Pairs of words in the request's order, which also finds a quoted error message."""
        values, files = self.values, self.index.files
        pairs = dict.fromkeys(line[at : at + 2] for line in self.query.lines for at in range(len(line) - 1))
        worth = {pair: min(values.get(pair[0], 0), values.get(pair[1], 0)) for pair in pairs}
        found: _Signal = defaultdict(float)
        for pair in sorted(filter(worth.get, worth), key=worth.__getitem__, reverse=True)[:_WORDS]:
            holders = [path for path in paths if files[path].outline and pair in files[path].code]
            for path in holders:
                found[path] += worth[pair] * math.log(1 + len(paths) / len(holders))
        return found

    def _imported(self, near: list[str]) -> _Signal:
        found: _Signal = defaultdict(float)
        for importer in near[:5]:
            for path in self.imports.of(importer):
                if path in near:
                    found[path] += self.scores[importer]
        return found

    def is_foreign(self) -> bool:
        """Whether the code lacks most of the request's words, as when they are in two languages."""
        files, telling = [self.index.files[path] for path in self._sources], self.query.telling[:_WORDS]
        held = [c for c in telling if c and any(c in file.code or c in file.named for file in files)]
        return len(held) < 0.3 * len(telling)

    def reason(self, path: str) -> str:
        """Why the file is ranked, in a few words."""
        file, spelled = self.index.files[path], self.query.spelled
        places = [place for place in self.query.places if place.path == path]
        names = [name for name, worth in sorted(self.defines.get(path, {}).items(), key=lambda n: -n[1]) if worth > 0.2]
        held = [spelled[c] for c in self.values if c in spelled and (c in file.code or c in file.named)]
        best = [passage.symbol for passage in self.passages(path)[:1]]
        parts = [
            *(f"line {place.line} is in the request" if place.line else "named in the request" for place in places[:1]),
            f"defines {', '.join(names[:3])}" if names else "",
            f"has {', '.join(held[:4])}" if held else "",
            *(f"best in {symbol.name}:{symbol.line}" for symbol in best),
        ]
        return "; ".join(filter(None, parts)) or "has parts of the request's words"
