"""Finds what a file defines and imports, and where a definition ends. Patterns and indentation, not a parser."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from ensembra.languages import Language, language_of

Parsed = tuple[
    list[tuple[str, str, int, int]], list[str]
]  # the fields of each `Symbol`; each import as written
FUNCTION, TYPE, VALUE, _IMPORT = "function", "type", "value", "import"
_GOES_ON = (")", "]", "{", ">", "where", "rescue", "ensure")
_ATTACHED = ("@", "#", "//", "/*", "*", "[")


class Symbol(NamedTuple):
    name: str
    kind: str
    line: int
    indent: int


@cache
def _rules(language: Language) -> tuple[re.Pattern[str], list[str]]:
    groups = {
        FUNCTION: language.functions,
        TYPE: language.types,
        _IMPORT: language.imports,
        VALUE: language.values,
    }
    choices = "|".join(pattern for patterns in groups.values() for pattern in patterns)
    kinds = [kind for kind, patterns in groups.items() for _ in patterns]
    # A look-ahead is never retried, so the indentation is read once.
    return re.compile(rf"\n(?=([ \t]*))\1(?:{choices})"), ["", "", *kinds]


def _fence(language: Language | None, text: str) -> str:
    """A fence that is also quoted somewhere cannot be counted on."""
    return (
        language.fence
        if language and language.fence and text.count(language.fence) % 2 == 0
        else "\0"
    )


def parse(language: Language, text: str) -> Parsed:
    pattern, kinds = _rules(language)
    text, fence = "\n" + text, _fence(language, text)
    symbols, imports = [], []
    line = fences = seen = 0
    for match in pattern.finditer(text):
        start, group = match.start() + 1, match.lastindex or 0
        line += text.count("\n", seen, start)
        fences += text.count(fence, seen, start)
        seen = start
        if fences % 2:
            continue
        if kinds[group] == _IMPORT:
            imports.append(match[group])
        else:
            symbols.append((match[group], kinds[group], line, len(match[1])))
    return symbols, imports


def in_prose(path: str, lines: list[str]) -> set[int]:
    """The numbers of the lines of docstrings and the like, which mention names without using them."""
    language = language_of(path)
    if not language or language.fence != '"""':
        return set()
    fenced = [number for number, line in enumerate(lines, 1) if '"""' in line]
    edges = [number for number in fenced if lines[number - 1].count('"""') % 2]
    pairs = zip(edges[::2], edges[1::2]) if len(edges) % 2 == 0 else ()
    inside = {number for first, last in pairs for number in range(first + 1, last + 1)}
    return inside | {
        number for number in fenced if lines[number - 1].lstrip(" \tr").startswith('"""')
    }


def is_public(language: Language, lines: list[str], symbol: Symbol) -> bool:
    header = lines[symbol.line - 1].strip()[:300]
    ends = (match.end() for match in re.finditer(r"[\w$]+", header) if match[0] == symbol.name)
    return not re.search(language.private, header[: next(ends, None)])


def first_line(lines: list[str], symbol: Symbol) -> int:
    """Decorators and the comment just above belong to a definition."""
    first = symbol.line
    while first > max(1, symbol.line - 12) and lines[first - 2].lstrip().startswith(_ATTACHED):
        first -= 1
    return first


def last_line(language: Language | None, lines: list[str], symbol: Symbol) -> int:
    fence = language.fence if language and language.fence else "\0"
    last, quoted = symbol.line, lines[symbol.line - 1].count(fence) % 2
    for number in range(symbol.line + 1, len(lines) + 1):
        line = lines[number - 1]
        bare = line.lstrip()
        indent = len(line) - len(bare)
        if quoted or (bare and indent > symbol.indent):
            last = number
            quoted ^= line.count(fence) % 2
        elif indent == symbol.indent and (bare.startswith("}") or bare.rstrip() == "end"):
            last = number
            if not bare.rstrip().endswith(("{", "(")):  # else it only closed the parameters
                break
        elif indent == symbol.indent and bare.startswith(_GOES_ON):
            last = number
        elif (
            bare
            and not bare.startswith(("#", "//"))
            and not re.fullmatch(r"(?!else|try|finally)'?\w+:\s*", bare)
        ):
            break  # comments, directives and labels may stand to the left of the body that they are in
    return last
