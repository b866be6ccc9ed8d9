"""Measures and samples a change without diffing it, which takes too long on a large file."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from functools import cached_property

from ensembra.evidence.repo.working_files import text_of
from ensembra.redact import redact
from ensembra.text import capped, printable

SMALL_CHANGE = 8_000  # characters; up to here a change is shown, whatever the kind of file
_CONTEXT_LINES = 16  # that a diff shows around a change
_LONGEST_SAMPLE = 240
_REDACTED_AT_MOST = 4_000  # characters of one line; enough to see a secret that the cut would halve
_LONG_LINE = 1_000


class Edit:
    """A file's text before and after. A side on which there is no file is empty."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old = old
        self._new = new
        self.old_size = len(old)
        self.new_size = len(new)

    @cached_property
    def old(self) -> str:
        return text_of(self._old)

    @cached_property
    def new(self) -> str:
        return text_of(self._new)

    @cached_property
    def old_lines(self) -> list[str]:
        return _lines(self.old)

    @cached_property
    def new_lines(self) -> list[str]:
        return _lines(self.new)

    @cached_property
    def added(self) -> list[str]:
        return only_in(self.new_lines, self.old_lines)

    @cached_property
    def removed(self) -> list[str]:
        return only_in(self.old_lines, self.new_lines)

    @property
    def sides(self) -> list[str]:
        """Returns the texts that exist."""
        return [text for text in (self.old, self.new) if text]

    def is_small(self, most: int = SMALL_CHANGE) -> bool:
        """Returns whether the lines that differ have at most so many characters, and fit."""
        size = size_of(self.added) + size_of(self.removed)
        if size > most:
            return False
        average = len(self.new) // max(len(self.new_lines), 1)
        if average * min(_CONTEXT_LINES, len(self.new_lines)) > 2 * SMALL_CHANGE:
            return False  # the unchanged lines beside it would fill the brief
        return size + 2 * average * _moved(self.old_lines, self.new_lines) <= most

    def samples(self, most: int, all_up_to: int = 0) -> list[str]:
        """Returns the first added and removed lines or, of long ones, the parts that differ."""
        new = _pieces(self.added)
        old = _pieces(self.removed)
        added = only_in(new, old)
        removed = only_in(old, new)
        if len(added) + len(removed) <= all_up_to:
            most = all_up_to
        return labelled("added", added, most) + labelled("removed", removed, most)


def only_in(lines: list[str], others: list[str]) -> list[str]:
    """Returns the lines that have no counterpart among the others, wherever those stand."""
    if not (lines and others):
        return lines
    left = Counter(others)
    found = []
    for line in lines:
        if left.get(line):
            left[line] -= 1
        else:
            found.append(line)
    return found


def size_of(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def labelled(label: str, lines: list[str], most: int) -> list[str]:
    """Returns the first lines, shortened and each after the label, and counts the rest."""
    shown = [f"{label}: {shortened(line)}" for line in lines[:most]]
    return capped(shown + lines[most:], most, f" {label}")


def shortened(line: str) -> str:
    """Returns the start of a line. It is redacted first, since half a secret looks like none."""
    if len(line) > _LONGEST_SAMPLE:
        line = redact(line[:_REDACTED_AT_MOST])[:_LONGEST_SAMPLE] + "…"
    return printable(line)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _pieces(lines: list[str]) -> list[str]:
    """Returns the lines, with the long ones cut after each statement, object or tag."""
    pieces = []
    for line in lines:
        if len(line) > _LONG_LINE:
            pieces += re.findall(r"[^;}>]+[;}>]*", line)
        else:
            pieces.append(line)
    return pieces


def _moved(old: list[str], new: list[str]) -> int:
    """Returns how many of the lines that stand once on each side have changed their order."""
    in_old = Counter(old)
    in_new = Counter(new)
    places = {line: at for at, line in enumerate(old) if in_old[line] == 1 == in_new.get(line)}
    rising: list[int] = []  # as long as the longest run of places that kept their order
    for line in new:
        if line in places:
            at = bisect_left(rising, places[line])
            rising[at : at + 1] = [places[line]]
    return len(places) - len(rising)
