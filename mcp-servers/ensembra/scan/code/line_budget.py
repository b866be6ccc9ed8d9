"""Collects code from many files inside one budget. A line is paid for once, however many reasons there are for it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby, islice
from typing import NamedTuple

from ensembra.scan.code import excerpts
from ensembra.scan.code.excerpts import Span
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol, in_prose

_OPENING, _LONG_PROSE, _LONG_TYPE = 4, 8, 30  # lines
_FAR = 250  # lines into a class, past which its end is not looked for
_LEAST = 100  # characters that are worth looking further for


class Source(NamedTuple):
    path: str
    lines: list[str]
    symbols: list[Symbol]

    def span(self, symbol: Symbol) -> Span:
        return excerpts.span_of(self.path, self.lines, symbol)

    def holders(self, line: int) -> list[Symbol]:
        return list(excerpts.enclosing(self.path, self.lines, self.symbols, line))

    def exactly(self, span: Span) -> Piece:
        return Piece(self, list(range(span[0], span[1] + 1)))

    def folded(self, span: Span) -> Piece:
        """With only the opening of each long docstring or block comment, and the line that closes it."""
        lines = self.lines[span[0] - 1 : span[1]]
        fenced, kept = in_prose(self.path, lines), []

        def is_prose(at: int) -> bool:
            line = lines[at - 1].strip()
            return at in fenced or line == "*" or line.startswith(("/*", "* ", "*/", "///"))

        for prose, group in groupby(range(1, len(lines) + 1), is_prose):
            run = list(group)
            # Text that is assigned or passed on, such as a query, is code.
            is_long = (
                prose
                and len(run) > _LONG_PROSE
                and lines[run[0] - 1].lstrip(" \tr").startswith(('"""', "/"))
            )
            kept += [*run[:_OPENING], run[-1]] if is_long else run
        return Piece(self, [span[0] + at - 1 for at in kept])

    def whole(self) -> Piece:
        return self.folded((1, len(self.lines)))

    def definition(self, symbol: Symbol) -> Piece:
        """Under its class's heading. Of a long class, only what comes before its first method."""
        lines = self.lines[: symbol.line + _FAR] if symbol.kind == TYPE else self.lines
        first, last = excerpts.span_of(self.path, lines, symbol)
        numbers = self.folded((first, last)).numbers
        if symbol.kind == TYPE and len(numbers) > _LONG_TYPE:
            methods = (
                self.span(s)[0]
                for s in self.symbols
                if symbol.line < s.line <= last and s.kind == FUNCTION
            )
            end = max(symbol.line + 1, next(methods, last + 1))
            numbers = [number for number in numbers if number < end][:_LONG_TYPE]
        return Piece(self, [*self.owner(symbol), *numbers])

    def owner(self, symbol: Symbol) -> list[int]:
        """The line of the heading that it stands under, if any."""
        above = (
            s.line
            for s in reversed(self.symbols)
            if s.line < symbol.line and s.indent < symbol.indent
        )
        return list(islice(above, 1)) if symbol.indent else []


class Piece(NamedTuple):
    source: Source
    numbers: list[int]

    @property
    def cost(self) -> int:
        return sum([excerpts.cost(self.source.lines, span) for span in _spans(self.numbers)])


def _spans(numbers: Iterable[int]) -> list[Span]:
    ordered = sorted(set(numbers))
    runs = (list(run) for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1]) for run in runs]


class Selection:
    def __init__(self, budget: int) -> None:
        self.left = budget
        self._taken: dict[str, Piece] = {}

    def take(self, pieces: Iterable[Piece], most: int) -> None:
        """Each that fits in `most` characters, whole or not at all, in the order given."""
        floor = max(0, self.left - most)
        for source, numbers in pieces:
            had = self.shown(source.path)
            new = set(numbers) - had
            # A gap of one blank line would look like code that was left out.
            gaps = {n + side for n in new for side in (-1, 1) if n + 2 * side in had} - had
            new.update(number for number in gaps if not source.lines[number - 1].strip())
            cost = Piece(source, list(new)).cost + (0 if had else len(source.path) + 4)
            if new and self.left - cost >= floor:
                self._taken[source.path] = Piece(source, [*had, *new])
                self.left -= cost
            if self.left - floor < _LEAST:
                break

    def shown(self, path: str) -> set[int]:
        return set(self._taken[path].numbers if path in self._taken else ())

    def texts(self) -> dict[str, str]:
        """By path, in the order in which the files were first taken from."""
        return {
            path: excerpts.quoted(each.lines, _spans(numbers))
            for path, (each, numbers) in self._taken.items()
        }
