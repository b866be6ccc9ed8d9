"""Quotes files with line numbers: whole definitions, redacted, inside a budget."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator

from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.index.symbols import Symbol, first_line, last_line
from ensembra.text import and_more

Span = tuple[int, int]  # first and last line
_LONGEST_LINE = 400
_LINES_ABOVE = 4
_LONGEST_REDACTED = 5_000  # characters of a line of which only the start is shown
_GAP = "..."


def span_of(path: str, lines: list[str], symbol: Symbol) -> Span:
    language = language_of(path)
    return first_line(language, lines, symbol), last_line(language, lines, symbol)


def around(lines: list[str], line: int, reach: int) -> Span:
    line = min(line, len(lines))
    return max(1, line - reach), min(len(lines), line + reach)


def enclosing(path: str, lines: list[str], symbols: list[Symbol], line: int) -> Iterator[Symbol]:
    """Yields the definitions that hold a line, innermost first.

    They come one at a time, since the end of a long class takes time to find.
    """
    indent = sys.maxsize
    for symbol in reversed(symbols):
        if symbol.line <= line and symbol.indent < indent:
            indent = symbol.indent
            if last_line(language_of(path), lines, symbol, enough=line) >= line:
                yield symbol


def cost(lines: list[str], span: Span) -> int:
    """Returns at least the number of characters that quoting the span takes."""
    first, last = span
    numbering = len(f"{last}| \n")
    rows = [min(len(line), _LONGEST_LINE) + numbering for line in lines[first - 1 : last]]
    return sum(rows) + len(f"{_GAP}\n")


def fitting(lines: list[str], spans: Iterable[Span], budget: int) -> list[Span]:
    """Returns the spans that fit, in the order of preference given.

    Only the first is cut short, and only if it must be.
    """
    taken: list[Span] = []
    for first, last in spans:
        if any(start <= first and last <= end for start, end in taken):
            continue
        needed = cost(lines, (first, last))
        while not taken and needed > budget and last > first:
            last = first + (last - first) * budget // needed
            needed = cost(lines, (first, last))
        if needed <= budget:
            taken.append((first, last))
            budget -= needed
    return taken


def quoted(lines: list[str], spans: Iterable[Span]) -> str:
    """Returns the spans' lines, redacted, as `12| code`, with `...` for those left out."""
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    # The name that gives a secret away may stand just above a span.
    read = sorted({max(1, number - above) for number in numbers for above in range(_LINES_ABOVE)})
    redacted = dict(
        zip(read, redact("\n".join([lines[number - 1] for number in read])).split("\n"))
    )
    rows = []
    previous = 0
    for number in numbers:
        if number > previous + 1:
            rows.append(_GAP)
        rows.append(f"{number}| {_cut(redacted[number], _LONGEST_LINE)}")
        previous = number
    if numbers and numbers[-1] < len(lines):
        rows.append(_GAP)
    return "\n".join(rows)


def glimpse(line: str, longest: int = 120) -> str:
    """Returns the text on one line, redacted before it is cut."""
    return _cut(" ".join(redact(line[:_LONGEST_REDACTED]).split()), longest)


def _cut(line: str, longest: int) -> str:
    return line if len(line) <= longest else line[: longest - 1] + "…"


def clipped(rows: Iterable[str], budget: int) -> str:
    """Returns as many whole rows as fit, one a line."""
    kept = []
    for row in filter(None, rows):
        if len(row) < budget:
            kept.append(row)
            budget -= len(row) + 1
    return "\n".join(kept)


def listed(items: list[str], most: int) -> str:
    """Returns the first items and a count of the rest. Unlike `text.some`, it cuts no item."""
    shown = ", ".join(items[:most])
    return f"{shown} {and_more(len(items) - most)}" if len(items) > most else shown
