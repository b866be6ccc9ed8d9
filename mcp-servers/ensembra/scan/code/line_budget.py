"""Collects code from many files inside one budget.

A line is paid for once, however many reasons there are for it.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from ensembra.languages.row import BLOCK_COMMENT_LINES, DOCSTRING
from ensembra.scan.code import excerpts
from ensembra.scan.code.excerpts import Span
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol, in_prose

# In lines.
_PROSE_OPENING = 4  # of a comment that is over twice as long
_LONG_TYPE = 30
_FAR_INTO_A_TYPE = 250  # past this, its end is not looked for
# In characters.
_WORTH_LOOKING_FURTHER = 100
_HEADING_COST = 4  # of a file, besides its path

_DOC_COMMENT_LINES = (*BLOCK_COMMENT_LINES, "*/", "///")
_MARKS = ("@", "[", "#[")  # how decorators and attributes start
_BEFORE_A_VALUE = ("(", "[", "{", ",", "=", "+", "\\")  # how the line above one ends


class Source(NamedTuple):
    path: str
    lines: list[str]
    symbols: list[Symbol]

    def span(self, symbol: Symbol) -> Span:
        return excerpts.span_of(self.path, self.lines, symbol)

    def holders(self, line: int) -> list[Symbol]:
        """Returns the definitions that hold a line, innermost first."""
        return list(excerpts.enclosing(self.path, self.lines, self.symbols, line))

    def exactly(self, span: Span) -> Piece:
        first, last = span
        return Piece(self, list(range(first, last + 1)))

    def folded(self, span: Span, opening: int = _PROSE_OPENING) -> Piece:
        """Returns the span, with only the opening and the last line of each long comment."""
        first, last = span
        lines = self.lines[first - 1 : last]
        in_docstring = in_prose(self.path, lines)

        def is_prose(at: int) -> bool:
            line = lines[at - 1].strip()
            return at in in_docstring or line == "*" or line.startswith(_DOC_COMMENT_LINES)

        kept = []
        for prose, group in groupby(range(1, len(lines) + 1), is_prose):
            run = list(group)
            if prose and len(run) > 2 * opening and self._opens_a_comment(first + run[0] - 1):
                # The summary may stand below the opening mark.
                summary = 1 if lines[run[0] - 1].strip(' \tr"/*!') else 2
                run = [*run[: max(opening, summary)], run[-1]]
            kept += run
        return Piece(self, [first + at - 1 for at in kept])

    def _opens_a_comment(self, number: int) -> bool:
        """Returns False for text that is assigned or passed on, such as a query, which is code."""
        bare = self.lines[number - 1].lstrip(" \tr")
        if not bare.startswith(DOCSTRING):
            return bare.startswith("/")
        return number == 1 or not self.lines[number - 2].rstrip().endswith(_BEFORE_A_VALUE)

    def whole(self) -> Piece:
        return self.folded((1, len(self.lines)))

    def definition(self, symbol: Symbol, terse: bool = False) -> Piece:
        """Returns a definition under its class's heading. A long class ends before its methods.

        A terse one lacks the comment above it, and all of a docstring but its summary and end.
        """
        is_type = symbol.kind == TYPE
        lines = self.lines[: symbol.line + _FAR_INTO_A_TYPE] if is_type else self.lines
        first, last = excerpts.span_of(self.path, lines, symbol)
        while terse and first < symbol.line and not lines[first - 1].lstrip().startswith(_MARKS):
            first += 1
        numbers = self.folded((first, last), 1 if terse else _PROSE_OPENING).numbers
        if is_type and len(numbers) > _LONG_TYPE:
            end = max(symbol.line + 1, self._start_of_methods(symbol, last))
            numbers = [number for number in numbers if number < end][:_LONG_TYPE]
        return Piece(self, [*self.owner(symbol), *numbers])

    def _start_of_methods(self, owner: Symbol, last: int) -> int:
        """Returns the line on which a type's first method starts, or else the one after `last`."""
        for symbol in self.symbols:
            if owner.line < symbol.line <= last and symbol.kind == FUNCTION:
                return self.span(symbol)[0]
        return last + 1

    def heading(self, symbol: Symbol) -> Piece:
        return Piece(self, [*self.owner(symbol), symbol.line])

    def owner(self, symbol: Symbol) -> list[int]:
        """Returns the line of the heading that a symbol stands under, if there is one."""
        if not symbol.indent:
            return []
        for other in reversed(self.symbols):
            if other.line < symbol.line and other.indent < symbol.indent:
                return [other.line]
        return []


class Piece(NamedTuple):
    source: Source
    numbers: list[int]

    @property
    def cost(self) -> int:
        return sum([excerpts.cost(self.source.lines, span) for span in _spans(self.numbers)])


def _spans(numbers: Iterable[int]) -> list[Span]:
    """Returns the runs of consecutive numbers: 1, 2, 3 and 7 give (1, 3) and (7, 7)."""
    present = set(numbers)
    firsts = sorted(number for number in present if number - 1 not in present)
    lasts = sorted(number for number in present if number + 1 not in present)
    return list(zip(firsts, lasts))


class Selection:
    def __init__(self, budget: int) -> None:
        self.left = budget
        self._taken: dict[str, Piece] = {}

    def take(self, pieces: Iterable[Piece], most: int) -> None:
        """Takes each piece that fits in `most` characters, whole or not at all, in their order."""
        reserved = max(0, self.left - most)
        for source, numbers in pieces:
            shown = self.shown(source.path)
            new = set(numbers) - shown
            new.update(_blank_gaps(source, new, shown))
            cost = self._price(Piece(source, list(new)))
            if new and self.left - cost >= reserved:
                self._taken[source.path] = Piece(source, [*shown, *new])
                self.left -= cost
            if self.left - reserved < _WORTH_LOOKING_FURTHER:
                break

    def fits(self, piece: Piece, most: int) -> bool:
        return self._price(piece) <= min(most, self.left)

    def _price(self, piece: Piece) -> int:
        path = piece.source.path
        return piece.cost if path in self._taken else piece.cost + len(path) + _HEADING_COST

    def shown(self, path: str) -> set[int]:
        return set(self._taken[path].numbers) if path in self._taken else set()

    def texts(self) -> dict[str, str]:
        """Returns each file's quotation, in the order in which the files were first taken from."""
        return {
            path: excerpts.quoted(source.lines, _spans(numbers))
            for path, (source, numbers) in self._taken.items()
        }


def _blank_gaps(source: Source, new: set[int], shown: set[int]) -> list[int]:
    """Returns the single blank lines between new lines and shown ones.

    Such a gap would look like code that was left out.
    """
    before = {number - 1 for number in new if number - 2 in shown}
    after = {number + 1 for number in new if number + 2 in shown}
    return [gap for gap in (before | after) - shown if not source.lines[gap - 1].strip()]
