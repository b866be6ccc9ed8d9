"""Finds existing functions that an added one nearly repeats, even under other names."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from ensembra.languages import language_of, pooled, row_of
from ensembra.scan.code.references import Definition
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, Symbol, last_line

_ALIKE = 0.8  # the least likeness of a copy
_FEWEST_TOKENS = 10
_MOST_TOKENS = 3_000
_SHORT_SHAPE = 20  # tokens
_MOST_ADDED = 200  # functions that are looked into
_RAREST_WORDS = 30
_MOST_FILES = 20
_MOST_RIVALS = 10
_LONGEST_BODY = 50_000  # characters
_MOST_NESTED = 49  # definitions that are passed in search of a function's end
_ASSUMED_LENGTH = 200  # lines, if that finds none

# The first group is what does not count: comments, docstrings and punctuation.
_TOKEN = re.compile(
    r"(\"\"\"[\s\S]*?(?:\"\"\"|\Z)|/\*[\s\S]*?(?:\*/|\Z)|(?:# |// ?)[^\n]*|[;,{}])"
    r"|\"(?:[^\"\\\n]|\\.)*\"?|'(?:[^'\\\n]|\\.){0,200}'|[\w$]+|\S"
)
_DECLARED = re.compile(
    r"\b(?:const|let|var|val|mut|for|as|lambda) \(?([\w$]+)(?:, ?([\w$]+))?"
    r"|(?<![\w$.])([\w$]+)(?:, ([\w$]+))? :?=[ >]"
)
_PARAMETER = r"[(,]\s*[*&]*([\w$]+)"
_ANNOTATED = re.compile(r"(?m)^([ \t]{0,80}(?:\w{3,5} ){0,2}\w{1,80}): [^=\n]{1,120} = ")
_STUB_STARTS = pooled(lambda language: language.stub_starts)
_BY_CONVENTION = re.compile("|".join(pooled(lambda language: language.conventional_names)))
_BLANK = "_"


class Edited(NamedTuple):
    """A file as it is after a change, which need not be how it is on disk."""

    path: str
    lines: list[str]
    symbols: list[Symbol]
    added: set[int]


class Copy(NamedTuple):
    added: Definition
    original: Definition
    likeness: float


def near_copies(index: Index, edits: list[Edited]) -> list[Copy]:
    sources = [edit for edit in edits if exclusions.kind_of(edit.path) == exclusions.SOURCE]
    finder = _Finder(index, sources)
    copies = (finder.closest_to(added) for added in finder.added[:_MOST_ADDED])
    return [copy for copy in copies if copy]


class _Finder:
    def __init__(self, index: Index, edits: list[Edited]) -> None:
        self._index = index
        self._edits = {edit.path: edit for edit in edits}
        self._vocabularies: dict[str, dict[Symbol, set[str]]] = {}
        self._rarities: dict[str, float] = {}
        self.added = [
            Definition(edit.path, symbol) for edit in edits for symbol in _added_functions(edit)
        ]

    def closest_to(self, added: Definition) -> Copy | None:
        """Returns the function that an added one most nearly repeats, if any is near enough."""
        if _BY_CONVENTION.fullmatch(added.symbol.name):
            return None
        shape = self._shape(added)
        if not _FEWEST_TOKENS <= len(shape) <= _MOST_TOKENS:
            return None
        compared = [
            Copy(added, rival, _likeness(shape, self._shape(rival)))
            for rival in self._rivals(added, shape)
        ]
        copies = [copy for copy in compared if copy.likeness >= _least_likeness(len(shape))]
        return max(copies, key=lambda copy: copy.likeness, default=None)

    def _rivals(self, added: Definition, shape: list[str]) -> list[Definition]:
        """Returns the functions that share most of its rarer words. Only these are compared."""
        own = sorted(set(self._index.lexicon.encode(" ".join(shape))))
        worth = {each: self._rarity(each) for each in nlargest(_RAREST_WORDS, own, self._rarity)}
        # Of two added twins, the second is the copy.
        later = set(self.added[self.added.index(added) :])
        scores = {}
        for path in dict.fromkeys([added.path, *self._files_with(worth)]):
            for symbol, characters in self._vocabulary(path).items():
                rival = Definition(path, symbol)
                if rival not in later:
                    shared = math.fsum(worth[character] for character in characters & worth.keys())
                    scores[rival] = shared / math.log(len(characters) + 20)
        best = nlargest(_MOST_RIVALS, scores, key=scores.__getitem__)
        return [rival for rival in best if not self._is_expected_alike(added, rival)]

    def _files_with(self, worth: dict[str, float]) -> list[str]:
        """Returns the source files that have most of these words, for their size."""
        scores = {}
        for path, file in self._index.sources:
            held = sum([value for character, value in worth.items() if character in file.encoded])
            scores[path] = held / math.log(file.size + 999)
        return nlargest(_MOST_FILES, scores, key=scores.__getitem__)

    def _is_expected_alike(self, added: Definition, rival: Definition) -> bool:
        """Returns whether one holds the other, or both are a method that an interface asks for."""
        if added.path == rival.path:
            outer, inner = sorted([added, rival], key=lambda each: each.symbol.line)
            if inner.symbol.line < outer.symbol.line + len(self._body(outer)):
                return True
        heading = self._body(added)[0]
        is_method = added.symbol.indent > 0 or row_of(added.path).is_unindented_method(heading)
        return is_method and added.symbol.name == rival.symbol.name

    def _rarity(self, character: str) -> float:
        if character not in self._rarities:
            holders = sum([character in file.encoded for _, file in self._index.sources])
            self._rarities[character] = math.log(1 + len(self._index.sources) / max(1, holders))
        return self._rarities[character]

    def _vocabulary(self, path: str) -> dict[Symbol, set[str]]:
        """Returns the words of each function in a file, as the lexicon's characters."""
        if path not in self._vocabularies:
            index = self._index
            if path in self._edits:
                symbols = self._edits[path].symbols
                lines = list(map(index.lexicon.encode, self._edits[path].lines))
            else:
                symbols = index.symbols(path)
                lines = index.files[path].encoded.split("\n")
            self._vocabularies[path] = {
                symbol: set("".join(lines[symbol.line - 1 : _rough_end(symbols, number)]))
                for number, symbol in enumerate(symbols)
                if symbol.kind == FUNCTION
            }
        return self._vocabularies[path]

    def _body(self, definition: Definition) -> list[str]:
        path, symbol = definition
        lines = self._edits[path].lines if path in self._edits else self._index.lines(path)
        return lines[symbol.line - 1 : last_line(language_of(path), lines, symbol)]

    def _shape(self, definition: Definition) -> list[str]:
        return _shape_of("\n".join(self._body(definition))[:_LONGEST_BODY], definition)


def _rough_end(symbols: list[Symbol], number: int) -> int:
    """Returns the line before the next definition that is not inside this one."""
    symbol = symbols[number]
    for other in symbols[number + 1 : number + 1 + _MOST_NESTED]:
        if other.indent <= symbol.indent:
            return other.line - 1
    return symbol.line + _ASSUMED_LENGTH


def _added_functions(edit: Edited) -> Iterator[Symbol]:
    """Yields the functions of which the heading and most lines are new, apart from tests."""
    heading = row_of(edit.path).tests.inline_heading
    has_tests = heading and heading in edit.lines
    tests_begin = edit.lines.index(heading) if has_tests else len(edit.lines)
    for symbol in edit.symbols:
        if symbol.kind == FUNCTION and symbol.line in edit.added and symbol.line <= tests_begin:
            numbers = range(symbol.line, last_line(language_of(edit.path), edit.lines, symbol) + 1)
            if 2 * len(edit.added.intersection(numbers)) > len(numbers):
                yield symbol


def _shape_of(text: str, definition: Definition) -> list[str]:
    """Returns the tokens of the body, with a blank for every name that the function chose."""
    start = re.search(row_of(definition.path).body_start, text)
    if not start:
        return []
    heading = text[: start.start()]
    body = _ANNOTATED.sub(r"\1 = ", text[start.end() :])
    tokens = [match[0] for match in _TOKEN.finditer(body) if not match[1]]
    if tokens and tokens[0] in _STUB_STARTS:
        return []
    own_names = {definition.symbol.name, *re.findall(_PARAMETER, heading)}
    for declared in _DECLARED.findall(body):
        own_names.update(declared)
    shape = []
    for before, token in zip(["", *tokens], tokens):
        if token in own_names and before != ".":
            shape.append(_BLANK)
        elif token[0] in "\"'":
            shape += _string_shape(token, own_names)
        else:
            shape.append(token)
    return shape


def _string_shape(token: str, own_names: set[str]) -> list[str]:
    """Returns a string in pieces: a message or a pattern is much of what a small function does."""
    pieces = re.findall(r"\w+|[^\w\s\"']", token)
    if not pieces:
        return ['"']
    return [_BLANK if piece in own_names else piece for piece in pieces]


def _least_likeness(tokens: int) -> float:
    """Returns how alike a copy must be. Short functions are alike by chance more often."""
    shortness = min(1, max(0, 2 - tokens / _SHORT_SHAPE))  # from 1 up to that length, to 0 at twice
    return _ALIKE + (1 - _ALIKE) * shortness


def _likeness(first: list[str], second: list[str]) -> float:
    """Returns the share of runs of three tokens that both have."""
    one = _runs_of_three(first)
    other = _runs_of_three(second)
    return 2 * sum((one & other).values()) / max(1, sum(one.values()) + sum(other.values()))


def _runs_of_three(tokens: list[str]) -> Counter[tuple[str, str, str]]:
    return Counter(zip(tokens, tokens[1:], tokens[2:]))
