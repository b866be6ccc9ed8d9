"""Finds what a file defines and imports, and where a definition ends.

It goes by patterns and indentation, and is no parser.
"""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Final, Literal, NamedTuple

from ensembra.languages import NO_LANGUAGE, language_of, pooled
from ensembra.languages.row import DOCSTRING, Language

SymbolKind = Literal["function", "type", "value"]
FUNCTION: Final = "function"
TYPE: Final = "type"
VALUE: Final = "value"
# A `Symbol` as a plain tuple, which is quicker to make and which `marshal` can store.
SymbolFields = tuple[str, SymbolKind, int, int]

_INDENT_GROUP = 1
_NO_FENCE = "\0"  # no text that is scanned has it
_CONTINUATIONS = (")", "]", "{", ">", *pooled(lambda language: language.continuations))
_ATTACHED = ("@", "[", "/*", "*")  # how decorators, attributes and block comments start
_MOST_ATTACHED = 12  # lines
_LONGEST_HEADING = 300
_LABEL = r"(?!else|try|finally)'?\w+:\s*"


class Symbol(NamedTuple):
    name: str
    kind: SymbolKind
    line: int
    indent: int


class Parsed(NamedTuple):
    symbols: list[SymbolFields]
    imports: list[str]  # as they are written


@cache
def _compiled(language: Language) -> tuple[re.Pattern[str], dict[int, SymbolKind | None]]:
    """Returns one pattern for a language, and what each group defines, or None for an import."""
    columns: dict[SymbolKind | None, tuple[str, ...]] = {
        FUNCTION: language.functions,
        TYPE: language.types,
        None: language.imports,
        VALUE: language.values,
    }
    choices = "|".join(pattern for patterns in columns.values() for pattern in patterns)
    kinds = [kind for kind, patterns in columns.items() for _ in patterns]
    # A look-ahead is never retried, so the indentation is read once.
    pattern = re.compile(rf"\n(?=([ \t]*))\1(?:{choices})")
    return pattern, dict(enumerate(kinds, _INDENT_GROUP + 1))


def parse(language: Language, text: str) -> Parsed:
    """Returns the definitions and imports in a text, apart from those inside long strings."""
    pattern, kind_by_group = _compiled(language)
    fence = language.fence or _NO_FENCE
    if language.fence and text.count(fence) % 2:
        fence = _NO_FENCE  # a fence that is also quoted somewhere cannot be counted on
    text = "\n" + text
    symbols: list[SymbolFields] = []
    imports = []
    line = fences = counted_to = 0
    for match in pattern.finditer(text):
        start = match.start() + 1
        line += text.count("\n", counted_to, start)
        fences += text.count(fence, counted_to, start)
        counted_to = start
        if fences % 2:
            continue
        group = match.lastindex or 0
        kind = kind_by_group[group]
        if kind is None:
            imports.append(match[group])
        else:
            symbols.append((match[group], kind, line, len(match[_INDENT_GROUP])))
    return Parsed(symbols, imports)


def in_prose(path: str, lines: list[str]) -> set[int]:
    """Returns the numbers of the lines in docstrings, which mention names without using them."""
    language = language_of(path)
    if not language or language.fence != DOCSTRING:
        return set()
    fenced = [number for number, line in enumerate(lines, 1) if DOCSTRING in line]
    prose = {number for number in fenced if lines[number - 1].lstrip(" \tr").startswith(DOCSTRING)}
    edges = [number for number in fenced if lines[number - 1].count(DOCSTRING) % 2]
    if len(edges) % 2 == 0:
        for opening, closing in zip(edges[::2], edges[1::2]):
            prose.update(range(opening + 1, closing + 1))
    return prose


def is_public(language: Language, lines: list[str], symbol: Symbol) -> bool:
    if not language.private:
        return True
    heading = lines[symbol.line - 1].strip()[:_LONGEST_HEADING]
    ends = (match.end() for match in re.finditer(r"[\w$]+", heading) if match[0] == symbol.name)
    return not re.search(language.private, heading[: next(ends, None)])


def first_line(language: Language | None, lines: list[str], symbol: Symbol) -> int:
    """Returns the line on which a definition starts, with its decorators and the comment above."""
    attached = (*_ATTACHED, *(language or NO_LANGUAGE).line_comments)
    earliest = max(1, symbol.line - _MOST_ATTACHED)
    first = symbol.line
    while first > earliest and lines[first - 2].lstrip().startswith(attached):
        first -= 1
    return first


def last_line(
    language: Language | None, lines: list[str], symbol: Symbol, enough: int = sys.maxsize
) -> int:
    """Returns the line on which a definition ends, or its first line from `enough` on."""
    language = language or NO_LANGUAGE
    fence = language.fence or _NO_FENCE
    last = symbol.line
    in_string = lines[symbol.line - 1].count(fence) % 2
    for number in range(symbol.line + 1, len(lines) + 1):
        if last >= enough:
            break
        line = lines[number - 1]
        bare = line.lstrip()
        indent = len(line) - len(bare)
        if in_string or (bare and indent > symbol.indent):
            last = number
            in_string ^= line.count(fence) % 2
        elif indent == symbol.indent and (bare.startswith("}") or bare.rstrip() == "end"):
            last = number
            if not bare.rstrip().endswith(("{", "(")):  # else it only closed the parameters
                break
        elif indent == symbol.indent and bare.startswith(_CONTINUATIONS):
            last = number
        elif bare and not _may_stand_left_of_its_body(language, bare):
            break
    return last


def _may_stand_left_of_its_body(language: Language, bare: str) -> bool:
    """Returns whether a line, without its indentation, is a comment, a directive or a label."""
    return bare.startswith(language.line_comments) or re.fullmatch(_LABEL, bare) is not None
