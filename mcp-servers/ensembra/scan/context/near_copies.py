"""Finds existing functions that an added one nearly repeats, even under other names."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.languages import language_of
from ensembra.scan.code.references import Definition
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, Symbol, last_line

ALIKE = 0.8
_FEWEST_TOKENS, _MOST_TOKENS, _MOST_ADDED = 10, 3_000, 200
_FILES, _RIVALS = 20, 10
_TOKEN = re.compile(
    r"(\"\"\"[\s\S]*?(?:\"\"\"|\Z)|/\*[\s\S]*?(?:\*/|\Z)|(?:# |// ?)[^\n]*|[;,{}])"
    r"|\"(?:[^\"\\\n]|\\.)*\"?|'(?:[^'\\\n]|\\.){0,200}'|[\w$]+|\S"
)
_DECLARED = re.compile(
    r"\b(?:const|let|var|val|mut|for|as|lambda) \(?([\w$]+)(?:, ?([\w$]+))?|(?<![\w$.])([\w$]+)(?:, ([\w$]+))? :?=[ >]"
)
_ANNOTATED = re.compile(r"(?m)^([ \t]{0,80}(?:\w{3,5} ){0,2}\w{1,80}): [^=\n]{1,120} = ")
_REFUSALS = ("raise", "throw", "panic", "unimplemented")  # a body that begins so is a stub
_BODY_STARTS = {"py": r":(?:  ?#[^\n]*)?\n", "rb": r"\n"}
_BY_CONVENTION = re.compile(
    r"__\w+__|constructor|new|init|default|fmt|main|toString|equals|hashCode|String|Error"
)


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
    finder = _Finder(
        index, [edit for edit in edits if exclusions.kind_of(edit.path) == exclusions.SOURCE]
    )
    return list(filter(None, map(finder.original_of, finder.added[:_MOST_ADDED])))


class _Finder:
    def __init__(self, index: Index, edits: list[Edited]) -> None:
        self._index, self._edits = index, {edit.path: edit for edit in edits}
        self._vocabularies: dict[str, list[tuple[Symbol, set[str]]]] = {}
        self._rarities: dict[str, float] = {}
        self.added = [
            Definition(edit.path, symbol) for edit in edits for symbol in _added_functions(edit)
        ]

    def original_of(self, added: Definition) -> Copy | None:
        shape = self._shape(added)
        if not _FEWEST_TOKENS <= len(shape) <= _MOST_TOKENS or _BY_CONVENTION.fullmatch(
            added.symbol.name
        ):
            return None
        found = [
            Copy(added, rival, _likeness(shape, self._shape(rival)))
            for rival in self._rivals(added, shape)
        ]
        least = ALIKE + (1 - ALIKE) * min(
            1, max(0, 2 - len(shape) / 20)
        )  # short ones are alike by chance more often
        return max(
            (copy for copy in found if copy.likeness >= least),
            key=lambda copy: copy.likeness,
            default=None,
        )

    def _rivals(self, added: Definition, shape: list[str]) -> list[Definition]:
        """The functions that share most of its rarer words. Only these are read and compared."""
        own = set(self._index.lexicon.code(" ".join(shape)))
        worth = dict(
            Counter({letter: self._rarity(letter) for letter in sorted(own)}).most_common(30)
        )
        files = Counter(
            {
                path: sum([value for letter, value in worth.items() if letter in file.code])
                / math.log(file.size + 999)
                for path, file in self._index.sources
            }
        )
        paths = [added.path, *(path for path, _ in files.most_common(_FILES))]
        later = set(
            self.added[self.added.index(added) :]
        )  # of two added twins, the second is the copy
        shares = {
            Definition(path, symbol): math.fsum(map(worth.__getitem__, letters & worth.keys()))
            / math.log(len(letters) + 20)
            for path in dict.fromkeys(paths)
            for symbol, letters in self._functions(path)
            if Definition(path, symbol) not in later
        }
        return [
            rival
            for rival, _ in Counter(shares).most_common(_RIVALS)
            if not self._related(added, rival)
        ]

    def _related(self, added: Definition, rival: Definition) -> bool:
        """Nested in one another, or the same method of two classes, which an interface asks for."""
        outer, inner = sorted([added, rival], key=lambda each: each.symbol.line)
        nested = added.path == rival.path and inner.symbol.line < outer.symbol.line + len(
            self._body(outer)
        )
        is_method = added.symbol.indent > 0 or self._body(added)[0].startswith("func (")
        return nested or (is_method and added.symbol.name == rival.symbol.name)

    def _rarity(self, letter: str) -> float:
        if letter not in self._rarities:
            holders = sum([letter in file.code for _, file in self._index.sources])
            self._rarities[letter] = math.log(1 + len(self._index.sources) / max(1, holders))
        return self._rarities[letter]

    def _functions(self, path: str) -> list[tuple[Symbol, set[str]]]:
        """Each with its words, up to the next definition that is not inside it."""
        if path not in self._vocabularies:
            edit, index = self._edits.get(path), self._index
            symbols = edit.symbols if edit else index.symbols(path)
            lines = (
                list(map(index.lexicon.code, edit.lines))
                if edit
                else index.files[path].code.split("\n")
            )
            found = self._vocabularies[path] = []
            for number, symbol in enumerate(symbols):
                if symbol.kind == FUNCTION:
                    ends = (
                        other.line - 1
                        for other in symbols[number + 1 : number + 50]
                        if other.indent <= symbol.indent
                    )
                    found.append(
                        (
                            symbol,
                            set("".join(lines[symbol.line - 1 : next(ends, symbol.line + 200)])),
                        )
                    )
        return self._vocabularies[path]

    def _body(self, definition: Definition) -> list[str]:
        path, symbol = definition
        lines = self._edits[path].lines if path in self._edits else self._index.lines(path)
        return lines[symbol.line - 1 : last_line(language_of(path), lines, symbol)]

    def _shape(self, definition: Definition) -> list[str]:
        return _shape("\n".join(self._body(definition))[:50_000], definition)


def _added_functions(edit: Edited) -> Iterator[Symbol]:
    tests_begin = (
        edit.lines.index("#[cfg(test)]") if "#[cfg(test)]" in edit.lines else len(edit.lines)
    )
    for symbol in edit.symbols:
        if symbol.kind == FUNCTION and symbol.line in edit.added and symbol.line <= tests_begin:
            numbers = range(symbol.line, last_line(language_of(edit.path), edit.lines, symbol) + 1)
            if 2 * len(edit.added.intersection(numbers)) > len(numbers):
                yield symbol


def _shape(text: str, definition: Definition) -> list[str]:
    """The tokens of the body, with no comments, and with one blank for every name that the function chose itself."""
    header = re.search(
        _BODY_STARTS.get(definition.path.rpartition(".")[2], r"\{\n|=>\s(?![^\n]{0,200}\{\n)"), text
    )
    if not header:
        return []
    signature, body = text[: header.start()], text[header.end() :]
    body = _ANNOTATED.sub(r"\1 = ", body)
    own = {
        definition.symbol.name,
        *re.findall(r"[(,]\s*[*&]*([\w$]+)", signature),
        *(n for row in _DECLARED.findall(body) for n in row),
    }
    tokens = [match[0] for match in _TOKEN.finditer(body) if not match[1]]
    if tokens and tokens[0] in _REFUSALS:
        return []
    blanked = [
        "_" if token in own and before != "." else token
        for before, token in zip(["", *tokens], tokens)
    ]
    return [
        piece
        for token in blanked
        for piece in (_in_string(token, own) if token[0] in "\"'" else [token])
    ]


def _in_string(token: str, own: set[str]) -> list[str]:
    """A message or a pattern is much of what a small function does, so each piece of it counts."""
    return ["_" if piece in own else piece for piece in re.findall(r"\w+|[^\w\s\"']", token)] or [
        '"'
    ]


def _likeness(first: list[str], second: list[str]) -> float:
    """The share of runs of three tokens that both have."""
    one, other = (Counter(zip(tokens, tokens[1:], tokens[2:])) for tokens in (first, second))
    return 2 * sum((one & other).values()) / max(1, sum(one.values()) + sum(other.values()))
