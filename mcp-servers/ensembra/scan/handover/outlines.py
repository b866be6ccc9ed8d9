"""Shows a file to someone who has no question about it yet, in little room."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from ensembra.redact import redact
from ensembra.scan.code.excerpts import Span, cost, fitting, glimpse, listed, quoted, span_of
from ensembra.scan.context.best_code import matched
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, VALUE, Symbol
from ensembra.scan.ranking.ranking import Ranking

# Badges, tables of contents, directives, layout tags and underlines.
_DECORATION = re.compile(
    r"\s*(?:\[?!\[|[-*] \[[^\]]*\]\(#|\.\. [\w-]+:|:[\w-]+:(?: |$)"
    r"|</?(?:img|p|div|a|br|picture|source|td|tr|table)\b|[-=~^\s]*$)"
)
_DRIVING_NAME = re.compile(
    r"(?i)(?:main|run|handle|dispatch|execute|serve|start|parse|process|__call__)$"
)
# A pattern that starts with a plain character is several times quicker than one with `^`.
_DOCSTRING = re.compile(
    r'\n(?=([ \t]*))\1(?:(?<=[ \t])r?"""[^"]*(?:"(?!"")[^"]*)*(?:""")?|/\*\*(?s:.*?)(?:\*/|\Z))'
)
_OPENING_COMMENT = r'(?:"""|//!?|/\*\*?)[\s*]*(?!Copyright|SPDX|eslint)(\w[^\n"*]{10,})'

_OPENING_LINES = 600
_LONGEST_LINE = 300
_REDACTED_BEYOND = 5_000  # characters past the cut, so that a secret is not cut in half first
_LONGEST_DOCUMENT = 100_000
_MOST_SHELL_LINES = 60
_MOST_SYMBOLS = 400
_DRIVING_NAME_BONUS = 3  # calls
_SAVED_IN_A_RUN = 3  # characters: `cost` counts a gap for each line, and a function has none


def _prose(index: Index, path: str) -> list[str]:
    lines = index.lines(path)[:_OPENING_LINES]
    return [line for line in lines if not _DECORATION.match(line[:_LONGEST_LINE])]


def title(index: Index, path: str) -> str:
    prose = _prose(index, path)
    return glimpse(prose[0].strip("# "), 70) if prose else ""


def opening(index: Index, path: str, room: int) -> str:
    """Returns the start of a file without blank lines and, in a document, without decoration."""
    if index.files[path].kind == exclusions.DOC:
        lines = _prose(index, path)
    else:
        lines = index.lines(path)[:_OPENING_LINES]
    text = redact("\n".join(line for line in lines if line.strip())[: room + _REDACTED_BEYOND])
    if len(text) <= room:
        return text
    return text[:room].rsplit("\n", 1)[0] + "\n..."


def shell_lines(index: Index, path: str) -> list[str]:
    """Returns the commands that a document shows, in shell blocks or after a prompt."""
    text = index.text(path)[:_LONGEST_DOCUMENT]
    blocks = re.findall(r"(?m)^```(?:sh|bash|shell|console|zsh)\n([^`]*)", text)
    rows = "".join(blocks).splitlines() + re.findall(r"(?m)^[ \t]{0,12}(\$ .+)", text)
    return list(dict.fromkeys(glimpse(row) for row in rows[:_MOST_SHELL_LINES] if row.strip()))


def outline(index: Index, path: str) -> str:
    """Returns one line with what the file says that it is, and its public names."""
    comment = re.match(_OPENING_COMMENT, "\n".join(index.lines(path)[:3]))
    names = [each.name for each in _outermost(index.symbols(path)) if not each.name.startswith("_")]
    pieces = [f"{path}:"]
    if comment:
        pieces.append(glimpse(comment[1], 110))
    if names:
        pieces.append(listed(list(dict.fromkeys(names)), 6))
    return " ".join(pieces)


def _outermost(symbols: list[Symbol]) -> list[Symbol]:
    """Returns the functions and types that are inside no other."""
    return [symbol for symbol in symbols if not symbol.indent and symbol.kind != VALUE]


def undocumented(lines: list[str]) -> list[str]:
    """Returns the lines with those of documentation left empty. It can be most of a function."""
    text = "\n".join(["", *lines])
    return _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")[1:]


class Code:
    """Quotes files. Several seats get the central ones, each in its own room."""

    def __init__(self, index: Index, ranking: Ranking | None) -> None:
        self._index = index
        self._ranking = ranking
        self._functions: dict[str, list[list[int]]] = {}

    def quote(self, path: str, room: int) -> str:
        """Returns a whole file if it fits, and otherwise its headings and its main functions."""
        lines = self._index.lines(path)
        symbols = self._index.symbols(path)
        whole = (1, len(lines))
        if not symbols or cost(lines, whole) <= room:
            return quoted(lines, fitting(lines, [whole], room))

        headings = [(symbol.line, symbol.line) for symbol in _outermost(symbols)]
        taken = [number for number, _ in fitting(lines, headings, room // 5)]
        left = room - _cost_apart(lines, taken)
        for numbers in self._lines_of_functions(path):
            if sum([min(len(lines[number - 1]), _LONGEST_LINE) for number in numbers]) > left:
                continue  # this is far quicker to work out than the cost, and rules most out
            needed = _cost_apart(lines, numbers) - _SAVED_IN_A_RUN * len(numbers)
            if needed <= left:
                taken += numbers
                left -= needed
        # A blank line that was left out would look like missing code.
        blanks = [each + 1 for each in taken if each < len(lines) and not lines[each].strip()]
        return quoted(lines, [(number, number) for number in taken + blanks])

    def _lines_of_functions(self, path: str) -> list[list[int]]:
        """Returns the numbers of the lines of code in each of a file's main functions."""
        if path not in self._functions:
            bare = undocumented(self._index.lines(path))
            self._functions[path] = [
                [number for number in range(first, last + 1) if bare[number - 1].strip()]
                for first, last in _main_functions(self._index, self._ranking, path)
            ]
        return self._functions[path]


def _cost_apart(lines: list[str], numbers: list[int]) -> int:
    return sum(cost(lines, (number, number)) for number in numbers)


def _main_functions(index: Index, ranking: Ranking | None, path: str) -> list[Span]:
    """Returns the functions on the subject, and then those that drive the file's others."""
    lines = index.lines(path)
    symbols = index.symbols(path)
    names = {symbol.name for symbol in symbols if symbol.kind == FUNCTION}
    spans = {
        symbol: span_of(path, lines, symbol)
        for symbol in symbols[:_MOST_SYMBOLS]
        if symbol.kind == FUNCTION
    }
    functions = list(spans)
    starts = [symbol.line for symbol in functions]

    def drive(symbol: Symbol) -> float:
        """Returns how many of the file's functions this one calls, for its length."""
        first, last = spans[symbol]
        called = names.intersection(re.findall(r"\b\w+(?=\()", "\n".join(lines[first:last])))
        within = functions[bisect_left(starts, first) : bisect_right(starts, last)]
        inner = {other.name for other in within}
        calls = len(called - inner)
        if _DRIVING_NAME.match(symbol.name):
            calls += _DRIVING_NAME_BONUS
        return float(calls / (10 + last - first) ** 0.2)

    on_subject = []
    if ranking:
        on_subject = [symbol for symbol in matched(ranking, path) if symbol in spans]
    driving = sorted(spans, key=drive, reverse=True)
    return [spans[symbol] for symbol in dict.fromkeys(on_subject + driving)]
