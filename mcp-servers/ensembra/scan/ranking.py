"""Ranks files for a request: BM25 over all of them, then a closer look at the best."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

from ensembra.scan import kinds
from ensembra.scan.index import Index
from ensembra.scan.query import Query
from ensembra.scan.symbols import Symbol

W = {
    "path": 0.5,
    "base": 0.5,
    "defined": 0.4,
    "name": 0.3,
    "place": 0.4,
    "chunk": 0.6,
    "phrase": 0.3,
    "size": 0.05,
    "b": 0.6,
    "k": 1.5,
    "terms": 60,
    "side": 0.6,
    "sym": 1.0,
    "cb": 0.5,
    "near": 30,
}
_PRIORS = {kinds.SOURCE: 1.0, kinds.TEST: 0.45, kinds.DOC: 0.4, kinds.CONFIG: 0.55, kinds.OTHER: 0.6}
_SIDE_SHOW = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|bench(?:es|marks?)?|docs?|fixtures|website)/")


class Hit(NamedTuple):
    path: str
    score: float
    reason: str


class Ranking:
    """`hits` is every file that matches, best first."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query = index, query
        self._sources = index.paths(kinds.SOURCE) or list(index.files)
        self._passages: dict[str, list[tuple[float, Symbol]]] = {}
        self.values = self._values()
        self.defines = self._definitions()
        scores = self._by_words()
        self._add_evidence(scores)
        self.paths = sorted(scores, key=lambda path: (-scores[path], path))
        self.scores = scores

    def _values(self) -> dict[str, float]:
        """What each of the request's most telling words is worth: its weight there, times its rarity here."""
        codes = [self.index.files[path].code for path in self._sources]
        weights, values = self.query.weights, {}
        for letter in sorted(weights, key=lambda letter: -weights[letter])[:200]:
            holders = sum([letter in code for code in codes])
            values[letter] = weights[letter] * math.log(1 + (len(codes) - holders + 0.5) / (holders + 0.5))
        return dict(Counter(values).most_common(int(W["terms"])))

    def _definitions(self) -> dict[str, dict[str, float]]:
        """By file, the names in the request that it defines. A name that many files define says little."""
        index = self.index
        found: dict[str, dict[str, float]] = {}
        for name, sureness in self.query.names.items():
            letter = index.lexicon.letter(name)
            if letter in self.values:
                spelled = name.encode()
                likely = [
                    p for p in self._sources if letter in index.files[p].defined and spelled in index.files[p].outline
                ]
                definers = (
                    [p for p in likely if any(s.name == name for s in index.symbols(p))] if len(likely) < 40 else []
                )
                for path in definers:
                    found.setdefault(path, {})[name] = sureness / len(definers)
        return found

    def _by_words(self) -> dict[str, float]:
        files, values = self.index.files, self.values
        average = sum(len(files[path].code) for path in self._sources) / max(1, len(self._sources)) or 1
        scores = {}
        k, b = W["k"], W["b"]
        for path, file in files.items():
            code = file.code
            held = [letter for letter in values if letter in code or letter in file.named]
            if held:
                damping = k * (1 - b + b * len(code) / average)
                score = 0.0
                for letter in held:
                    count = code.count(letter) if file.kind == kinds.SOURCE else 1
                    share = count / (count + damping)
                    score += values[letter] * (
                        share + W["path"] * (letter in file.named) + W["defined"] * (letter in file.defined) * share
                    )
                scores[path] = score * self._prior(path)
        return scores

    def _prior(self, path: str) -> float:
        file = self.index.files[path]
        aside = file.kind == kinds.SOURCE and _SIDE_SHOW.search(path)
        return (
            _PRIORS[file.kind] * (W["side"] if aside else 1) * math.pow(min(file.size + 1, 100_000) / 10_000, W["size"])
        )

    def _add_evidence(self, scores: dict[str, float]) -> None:
        best = max(scores.values(), default=1.0)
        for path in scores:
            scores[path] /= best
        for path, names in self.defines.items():
            scores[path] = scores.get(path, 0) + W["name"] * self._prior(path) * math.log1p(sum(names.values()))
        pointed: dict[str, float] = {}
        for place in self.query.places:
            pointed[place.path] = max(pointed.get(place.path, 0), place.weight)
        for path, weight in pointed.items():
            scores[path] = scores.get(path, 0) + W["place"] * weight
        near = [p for p, _ in Counter(scores).most_common(int(W["near"]))]
        chunks = {p: max((s for s, _ in self.passages(p)), default=0) * self._prior(p) for p in near}
        phrases = self._phrases(near)
        for weight, found in ((W["chunk"], chunks), (W["phrase"], phrases)):
            top = max(found.values(), default=0) or 1
            for path, value in found.items():
                scores[path] += weight * value / top

    def _phrases(self, paths: list[str]) -> dict[str, float]:
        values, files = self.values, self.index.files
        pairs = {line[at : at + 2] for line in self.query.lines for at in range(len(line) - 1)}
        worth = {pair: min(values.get(pair[0], 0), values.get(pair[1], 0)) for pair in pairs}
        found = dict.fromkeys(paths, 0.0)
        for pair, value in Counter(worth).most_common(60):
            holders = [p for p in paths if files[p].kind == kinds.SOURCE and pair in files[p].code] if value else []
            for path in holders:
                found[path] += value * math.log(1 + len(paths) / len(holders)) * self._prior(path)
        return found

    def passages(self, path: str) -> list[tuple[float, Symbol]]:
        """Each definition that matches, with how well. One runs up to the next."""
        if path not in self._passages:
            file = self.index.files[path]
            found = []
            if file.kind == kinds.SOURCE:
                lines = file.code.split("\n")
                symbols = self.index.symbols(path)
                values = self.values
                wanted = set(values)
                for symbol, end in zip(symbols, [s.line - 1 for s in symbols[1:]] + [len(lines)]):
                    code = "".join(lines[symbol.line - 1 : end])
                    head = lines[symbol.line - 1]
                    damping = 1.2 * (1 - W["cb"] + W["cb"] * len(code) / 100)
                    score = 0.0
                    for letter in wanted.intersection(code):
                        count = code.count(letter) + W["sym"] * (letter in head)
                        score += values[letter] * count / (count + damping)
                    if score:
                        found.append((score, symbol))
            self._passages[path] = found
        return self._passages[path]
