"""Finds a finding's quote in the code, or reports that it is not there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ensembra.redact import REDACTED, redact
from ensembra.text import printable

_LINE_NUMBER = r"^\s*(?:L?\d*\s*[|│→]|L?\d+:|\d+\t)"
_FENCED = r"(?s)^\s*(?:```[\w+-]*\n|`+)(.*?)`+\s*$"
# In characters, not counting white space.
_SHORTEST_QUOTE = 3
_LONG_WORD = 8


class Place(NamedTuple):
    line: int
    removed: bool  # whether the line is one of the old text, which the change removed


class _Reading(NamedTuple):
    """One way to understand a quote: what to look for on each side, or "" for nothing."""

    in_new: str
    in_old: str


def _squeezed(text: str) -> str:
    return "".join(printable(text).split())


class _Text:
    """A file without its white space, which still knows where each line starts."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = list(map(_squeezed, lines))
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._whole = "".join(self._lines)

    def spans(self, quote: str, near: int) -> list[range]:
        """Returns the line numbers of each occurrence, or none if the quote could mean anything."""
        wanted = _squeezed(quote)
        words = re.findall(r"\w+", quote.replace(REDACTED, " "))
        if not words or len(wanted) < _SHORTEST_QUOTE:
            return []
        spans = list(self._occurrences(wanted))
        if len(words) > 1:
            return spans
        # One word points at a place only if it is a whole line, or long and in one place alone.
        if len(spans) == 1 and len(wanted) >= _LONG_WORD:
            return spans
        whole_lines = [span for span in spans if self._text_of(span) == wanted]
        if len(whole_lines) == 1:
            return whole_lines
        return [span for span in whole_lines if span.start == near]

    def _occurrences(self, wanted: str) -> Iterator[range]:
        start = self._whole.find(wanted)
        while start >= 0:
            end = start + len(wanted)
            yield range(self._line_at(start), self._line_at(end - 1) + 1)
            start = self._whole.find(wanted, end)

    def _line_at(self, offset: int) -> int:
        """Returns the number, counted from 1, of the line that holds a character."""
        return bisect_right(self._starts, offset)

    def _text_of(self, span: range) -> str:
        return "".join(self._lines[span.start - 1 : span.stop - 1])


class Quotable:
    """One file's text and, if it was changed, its old text and the numbers of the removed lines."""

    def __init__(
        self, new: Sequence[str], old: Sequence[str] = (), removed: Sequence[int] = ()
    ) -> None:
        self._new = _versions(new)
        self._old = _versions(old) if removed else []
        self._removed = set(removed)

    def find(self, quote: str, near: int) -> Place | None:
        """Returns the place of the quote that is nearest to the line `near`, if there is one."""
        for reading in _readings(quote):
            places = self._places(reading, near)
            if places:
                return min(places, key=lambda place: (abs(place.line - near), place.removed))
        return None

    def _places(self, reading: _Reading, near: int) -> list[Place]:
        in_new = [Place(span.start, False) for span in _spans(self._new, reading.in_new, near)]
        in_old = [
            Place(span.start, True)
            for span in _spans(self._old, reading.in_old, near)
            if not self._removed.isdisjoint(span)
        ]
        quotes_both_sides = reading.in_new and reading.in_old and reading.in_new != reading.in_old
        if quotes_both_sides:  # then both must be true, and it points at the new one
            return in_new if in_old else []
        return in_new + in_old


def _versions(lines: Sequence[str]) -> list[_Text]:
    """Returns the text redacted and, if that differs, as it is.

    A seat reads redacted text in its brief, and a sub-agent may have opened the file itself.
    """
    text = "\n".join(lines)
    return [_Text(version.split("\n")) for version in dict.fromkeys([redact(text), text])]


def _spans(versions: list[_Text], quote: str, near: int) -> list[range]:
    return [span for text in versions for span in text.spans(quote, near)]


def _readings(quote: str) -> Iterator[_Reading]:
    """Yields the quote as given, then without a fence and line numbers, then as part of a diff."""
    yield _Reading(quote, quote)
    unfenced = re.sub(_FENCED, r"\1", quote)
    lines = [_unnumbered(line) for line in unfenced.split("\n") if not line.startswith("@@")]
    bare = "\n".join(lines)
    yield _Reading(bare, bare)
    yield _read_as_diff(lines)


def _read_as_diff(lines: list[str]) -> _Reading:
    """Returns the two sides of lines that may start with `+` or `-`."""
    new = []
    old = []
    markers = set()
    for line in lines:
        marker = line.lstrip()[:1]
        markers.add(marker)
        text = _unnumbered(line.lstrip()[1:]) if marker in ("+", "-") else line
        if marker != "-":
            new.append(text)
        if marker != "+":
            old.append(text)
    if "-" not in markers:
        return _Reading("\n".join(new), "")
    if "+" not in markers:
        return _Reading("", "\n".join(old))
    return _Reading("\n".join(new), "\n".join(old))


def _unnumbered(line: str) -> str:
    return re.sub(_LINE_NUMBER, "", line)
