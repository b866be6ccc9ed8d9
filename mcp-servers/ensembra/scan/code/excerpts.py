"""Quotes files with line numbers: whole definitions, redacted, inside a budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.index.symbols import Symbol, first_line, last_line

Span = tuple[int, int]  # first and last line
_LONGEST_LINE = 400
_GAP = "..."


def span_of(path: str, lines: list[str], symbol: Symbol) -> Span:
    return first_line(lines, symbol), last_line(language_of(path), lines, symbol)


def around(lines: list[str], line: int, reach: int) -> Span:
    line = min(line, len(lines))
    return max(1, line - reach), min(len(lines), line + reach)


def enclosing(path: str, lines: list[str], symbols: list[Symbol], line: int) -> Iterator[Symbol]:
    """The definitions that hold a line, innermost first. The end of a long class takes time to find."""
    indent = 10**6
    for symbol in reversed(symbols):
        if symbol.line <= line and symbol.indent < indent:
            indent = symbol.indent
            if last_line(language_of(path), lines, symbol) >= line:
                yield symbol


def cost(lines: list[str], span: Span) -> int:
    """At least the characters that quoting it takes."""
    numbering = len(f"{span[1]}| \n")
    return (
        sum([min(len(line), _LONGEST_LINE) + numbering for line in lines[span[0] - 1 : span[1]]])
        + len(_GAP)
        + 1
    )


def fitting(lines: list[str], spans: Iterable[Span], budget: int) -> list[Span]:
    """Those that fit, in the order of preference given. Only the first is cut short, and only if it must be."""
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
    """Lines look like `12| code`, and `...` stands for those left out."""
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    shown = redact("\n".join([lines[number - 1] for number in numbers])).split("\n")
    rows = []
    for previous, number, line in zip([0, *numbers], numbers, shown):
        rows += [_GAP] * (number > previous + 1)
        rows.append(
            f"{number}| {line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + '…'}"
        )
    return "\n".join(rows + [_GAP] * (bool(numbers) and numbers[-1] < len(lines)))


def glimpse(line: str, longest: int = 120) -> str:
    """One line, redacted before it is cut."""
    line = " ".join(redact(line[:5_000]).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def clipped(rows: Iterable[str], budget: int) -> str:
    """As many whole rows as fit."""
    kept = []
    for row in filter(None, rows):
        if len(row) < budget:
            kept.append(row)
            budget -= len(row) + 1
    return "\n".join(kept)


def listed(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (
        f" and {len(items) - most:,} more" if len(items) > most else ""
    )
