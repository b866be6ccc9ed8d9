"""Finds a finding's quote in the code, or reports that it is not there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ensembra.redact import MARK, redact
from ensembra.text import printable

_NUMBER = r"^\s*(?:L?\d*\s*[|│→]|L?\d+:|\d+\t)"
_FENCE = r"(?s)^\s*(?:```[\w+-]*\n|`+)(.*?)`+\s*$"


class Place(NamedTuple):
    line: int
    removed: bool


def _squeezed(text: str) -> str:
    return "".join(printable(text).split())


class _Text:
    """A file without its white space, which still knows where each line starts."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = list(map(_squeezed, lines))
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._whole = "".join(self._lines)

    def spans(self, quote: str, near: int) -> list[range]:
        """The line numbers that each occurrence covers. A quote that could mean anything has none."""
        wanted = _squeezed(quote)
        words = re.findall(r"\w+", quote.replace(MARK, " "))
        if not words or len(wanted) < 3:
            return []
        spans, at = [], self._whole.find(wanted)
        while at >= 0:
            spans.append(
                range(
                    bisect_right(self._starts, at),
                    bisect_right(self._starts, at + len(wanted) - 1) + 1,
                )
            )
            at = self._whole.find(wanted, at + len(wanted))
        if len(words) > 1:
            return spans
        # One word points at a place only if it is a whole line, or long and in one place alone.
        whole = [
            span for span in spans if "".join(self._lines[span.start - 1 : span.stop - 1]) == wanted
        ]
        if len(spans) == 1 and (whole or len(wanted) >= 8):
            return spans
        return [span for span in whole if span.start == near or len(whole) == 1]


class Quotable:
    """One file's text and, if it was changed, its old text with the numbers of the removed lines."""

    def __init__(
        self, new: Sequence[str], old: Sequence[str] = (), removed: Sequence[int] = ()
    ) -> None:
        self._new, self._old, self._removed = (
            _versions(new),
            _versions(old if removed else ()),
            set(removed),
        )

    def find(self, quote: str, near: int) -> Place | None:
        for kept, gone in _readings(quote):
            in_new = [Place(span.start, False) for span in _spans(self._new, kept, near)]
            in_old = [
                Place(span.start, True)
                for span in _spans(self._old, gone, near)
                if not self._removed.isdisjoint(span)
            ]
            both_sides = kept and gone and kept != gone
            if both_sides and not (in_new and in_old):
                continue
            places = in_new if both_sides else in_new + in_old
            if places:
                return min(places, key=lambda place: (abs(place.line - near), place.removed))
        return None


def _versions(lines: Sequence[str]) -> list[_Text]:
    """A seat reads redacted text in its brief, and a sub-agent may have opened the file itself."""
    text = "\n".join(lines)
    return [_Text(version.split("\n")) for version in dict.fromkeys([redact(text), text])]


def _spans(versions: list[_Text], quote: str, near: int) -> list[range]:
    return [span for text in versions for span in text.spans(quote, near)]


def _readings(quote: str) -> Iterator[tuple[str, str]]:
    """What to look for in the new text and in the old: as given, then without numbers, then without markers."""
    yield quote, quote
    lines = [
        re.sub(_NUMBER, "", line)
        for line in re.sub(_FENCE, r"\1", quote).split("\n")
        if line[:2] != "@@"
    ]
    yield ("\n".join(lines),) * 2
    rows = [(line.lstrip()[:1], line) for line in lines]
    bare = [
        (mark, re.sub(_NUMBER, "", line.lstrip()[1:]) if mark in ("+", "-") else line)
        for mark, line in rows
    ]
    kept, gone = ("\n".join(line for mark, line in bare if mark != other) for other in "-+")
    marks = {mark for mark, _ in rows}
    yield kept if "+" in marks or "-" not in marks else "", gone if "-" in marks else ""
