"""Finds a finding's quote in the code, or reports that it is not there.

A quote counts if its words and operators are found in order. If nothing is left out between them,
that may be anywhere in the file. Otherwise it must be near the line that the finding gives.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ensembra.evidence.diffs.quoting import forms
from ensembra.evidence.diffs.quoting.forms import Reading
from ensembra.evidence.diffs.quoting.matching import Part, Text, tokens
from ensembra.redact import redact, without_placeholders

NEAR = 30  # lines
_WINDOW = 200  # lines on each side in which a quote with gaps is looked for
_WINDOW_WITHOUT_A_LINE = 3_000
_LONGEST_LINE = 2_000  # characters of each line in that window
_LONGEST_READ = 20_000  # characters; a longer quote counts only as it is
_MOST_PARTS = 200
_BESIDE = 2  # lines
# In characters, not counting white space.
_SHORTEST_QUOTE = 3
_LONG_WORD = 8
_COMMON_WORDS = (
    "if else elif for while do in is not and or return def fn func function class const let var "
    "new try catch except self this true false null nil none end public private static import from"
)


class Place(NamedTuple):
    line: int
    removed: bool  # whether the line is one of the old text, which the change removed


class _Match(NamedTuple):
    place: Place
    distance: int  # in lines, from the line that the finding gives


class _Row(NamedTuple):
    """A line of the change, as a diff shows it."""

    place: Place
    position: int  # its number in the new text, or that of the line which now stands there
    text: str


class Quotable:
    """One file's text and, if it was changed, its old text and the numbers of the removed lines."""

    def __init__(
        self, new: Sequence[str], old: Sequence[str] = (), removed: Sequence[int] = ()
    ) -> None:
        self._new = new
        self._old = old if removed else ()
        self._removed = set(removed)
        self._texts: dict[tuple[bool, bool], Text] = {}

    def find(self, quote: str, near: int) -> Place | None:
        """Returns the place of the quote that is nearest to the line `near`, if there is one."""
        readings = [Reading(quote)]
        if len(quote) <= _LONGEST_READ:
            readings = list(dict.fromkeys(forms.readings(quote)))
        place = _first_place(readings, partial(self._unbroken, near=near), near)
        if place or len(quote) > _LONGEST_READ:
            return place
        nearby = _Nearby(self._rows(near), near)
        return _first_place(
            readings, lambda reading: self._unbroken(reading, near) or nearby.find(reading), near
        )

    @cached_property
    def _positions(self) -> list[int]:
        """Returns, for each old line, the number of the new line that stands in its place."""
        positions = []
        passed = 0
        for number, line in enumerate(self._old, 1):
            if number in self._removed:
                positions.append(passed + 1)
                continue
            while passed < len(self._new) and self._new[passed] != line:
                passed += 1
            passed += 1
            positions.append(passed)
        return positions

    def _text(self, is_old: bool, is_redacted: bool) -> Text:
        if (is_old, is_redacted) not in self._texts:
            text = "\n".join(self._old if is_old else self._new)
            self._texts[is_old, is_redacted] = Text(redact(text) if is_redacted else text)
        return self._texts[is_old, is_redacted]

    def _unbroken(self, reading: Reading, near: int) -> list[_Match]:
        """Returns the places, anywhere in the file, of a quote that leaves nothing out."""
        part = Part("".join(tokens(reading.text)))
        words = re.findall(r"\w+", part.tokens)
        if not words or len(part.tokens.replace(" ", "")) < _SHORTEST_QUOTE:
            return []
        # A seat reads redacted text in its brief, and a sub-agent may have opened the file itself.
        is_redacted = without_placeholders(reading.text) != reading.text
        in_new: list[_Match] = []
        in_old: list[_Match] = []
        if reading.side != "old":
            spans = _spans(self._text(False, is_redacted), part, reading, near)
            in_new = [_Match(Place(span.start, False), _distance(span, near)) for span in spans]
        if reading.side != "new" and self._old:
            for span in _spans(self._text(True, is_redacted), part, reading, near):
                if not self._removed.isdisjoint(span):
                    position = self._positions[min(span.start, len(self._old)) - 1]
                    distance = min(_distance(span, near), abs(position - near))
                    in_old.append(_Match(Place(span.start, True), distance))
        if len(words) == 1 and (in_old or len(in_new) > 1):
            # Such as a decorator, which stands in many places and is quoted where it was removed.
            reach = _BESIDE if len(in_new) == 1 else 0
            in_new = [match for match in in_new if match.distance <= reach]
        return in_new + in_old

    def _rows(self, near: int) -> list[_Row]:
        """Returns the new and the removed lines around a line, in the order of a diff."""
        reach = _WINDOW if near > 0 else _WINDOW_WITHOUT_A_LINE
        rows = [
            _Row(Place(number, False), number, self._new[number - 1])
            for number in range(max(near - reach, 1), min(near + reach, len(self._new)) + 1)
        ]
        removed = [
            _Row(Place(number, True), position, self._old[number - 1])
            for number, position in enumerate(self._positions, 1)
            if number in self._removed and min(abs(position - near), abs(number - near)) <= reach
        ]
        rows += removed[:_WINDOW_WITHOUT_A_LINE]
        return sorted(rows, key=lambda row: (row.position, not row.place.removed))


class _Nearby:
    """The lines around a finding, in which a quote may skip lines, comments and what it elides."""

    def __init__(self, rows: list[_Row], near: int) -> None:
        self._near = near
        self._rows = {"new": [row for row in rows if not row.place.removed], "old": rows}
        self._has_removed = len(self._rows["new"]) < len(rows)
        comments = forms.comment_pattern(_joined(rows))
        self._views: list[Callable[[str], str]] = [
            str,
            partial(forms.without_comments, pattern=comments),
            forms.without_margins,
        ]
        self._texts: dict[tuple[str, Callable[[str], str]], Text] = {}

    def find(self, reading: Reading) -> list[_Match]:
        for view in self._views:
            parts = forms.parts(view(reading.text))
            if not 0 < len(parts) <= _MOST_PARTS:
                continue
            found: list[_Match] = []
            if reading.side != "old":
                found += self._matches("new", view, parts, reading)
            if reading.side != "new" and self._has_removed:
                found += self._matches("old", view, parts, reading)
            if found:
                return found
        return []

    def _matches(
        self, side: str, view: Callable[[str], str], parts: list[Part], reading: Reading
    ) -> Iterator[_Match]:
        rows = self._rows[side]
        reach = _reach(parts)
        if reach is None or not rows:
            return
        if (side, view) not in self._texts:
            self._texts[side, view] = Text(view(_joined(rows)))
        text = self._texts[side, view]
        for offsets in text.in_order(parts):
            quoted = [rows[line] for at in zip(offsets, parts) for line in text.lines_of(*at)]
            removed = [row for row in quoted if row.place.removed]
            if _follows(text, offsets[0], reading) or (side == "old" and not removed):
                continue
            distance = _distance(range(quoted[0].position, quoted[-1].position + 1), self._near)
            distance = min([distance, *(abs(row.place.line - self._near) for row in removed)])
            if distance <= reach or (self._near <= 0 and reach == NEAR):
                yield _Match((removed or quoted)[0].place, distance)


def _first_place(
    readings: list[Reading], find: Callable[[Reading], list[_Match]], near: int
) -> Place | None:
    """Returns the nearest place of the first reading that is true."""
    for reading in readings:
        matches = find(reading)
        if matches and (not reading.removed or find(Reading(reading.removed, "old"))):
            return min(matches, key=partial(_rank, near=near)).place
    return None


def _rank(match: _Match, near: int) -> tuple[int, bool, int]:
    if near <= 0:  # a removed line is shown without a number, so a finding may give none
        return 0, not match.place.removed, match.place.line
    return match.distance, match.place.removed, abs(match.place.line - near)


def _spans(text: Text, part: Part, reading: Reading, near: int) -> list[range]:
    """Returns the line numbers of each occurrence, or none if the quote could mean anything."""
    offsets = [at for at in text.around(part, near - 1) if not _follows(text, at, reading)]
    spans = [text.lines_of(offset, part) for offset in offsets]
    is_long = len(part.tokens.replace(" ", "")) >= _LONG_WORD
    # One word points at a place only if it is a whole line, or long and in one place alone.
    if len(re.findall(r"\w+", part.tokens)) == 1 and not (is_long and len(spans) == 1):
        spans = [s for s in spans if "".join(text.lines[s.start : s.stop]) == part.tokens]
    return [range(span.start + 1, span.stop + 1) for span in spans]


def _follows(text: Text, offset: int, reading: Reading) -> bool:
    """Returns whether the code has something of its own where the reading took something off."""
    return bool(reading.not_after and re.search(reading.not_after, text.before(offset)))


def _reach(parts: list[Part]) -> int | None:
    """Returns how far from the given line the parts may be, or None if they could mean anything."""
    joined = "".join(part.tokens for part in parts)
    words = re.findall(r"\w+", joined)
    telling = [word for word in words if word.lower() not in _COMMON_WORDS.split()]
    if len(words) > 1 and len("".join(telling)) >= _SHORTEST_QUOTE:
        return NEAR
    # Such as `eval(...)`, or `return None` with a remark.
    return 0 if len(joined.split()) > 1 and (telling or len(parts) == 1) and words else None


def _distance(span: range, near: int) -> int:
    return max(span.start - near, near - span[-1], 0)


def _joined(rows: list[_Row]) -> str:
    return "\n".join(row.text[:_LONGEST_LINE] for row in rows)
