"""Lays a diff out: with line numbers and in parts for auditors, and as a plain patch."""

from __future__ import annotations

import sys
from typing import Literal, NamedTuple

from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.redact import redact
from ensembra.sections import Section

# How many unchanged lines are shown on each side of a hunk.
AUDIT_CONTEXT = 8
PATCH_CONTEXT = 3
_FRAME = 40  # what a section's title and fence add to a brief, besides the heading
_LEAST_SHARE = 0.25  # of a part's room, what a file's text gets however long its title is
_GAP = "..."
_LONGEST_UNCHANGED = 500  # characters that auditors get of a line beside the change


class _Line(NamedTuple):
    marker: Literal[" ", "+", "-"]
    number: int  # on the new side; 0 for a removed line
    text: str


class _Passage(NamedTuple):
    """Hunks that lie close together, joined and with their context."""

    old: range
    new: range
    lines: list[_Line]


def redacted(change: Change) -> Change:
    """Returns the change without secrets, and without a side of which no line is shown.

    Whole texts are redacted, since a hunk may hold too little of a key to tell what it is.
    """
    old = _redacted_lines(change.old) if change.removed else []
    new = _redacted_lines(change.new) if change.hunks else []
    return change._replace(old=old, new=new)


def _redacted_lines(lines: list[str]) -> list[str]:
    return redact("\n".join(lines)).split("\n") if lines else []


def _passages(change: Change, context: int) -> list[_Passage]:
    groups: list[list[Hunk]] = []
    for hunk in change.hunks:
        if groups and hunk.new.start - groups[-1][-1].new.stop <= 2 * context:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return [_passage(change, group, context) for group in groups]


def _passage(change: Change, hunks: list[Hunk], context: int) -> _Passage:
    first = hunks[0]
    last = hunks[-1]
    above = min(context, first.new.start)
    below = min(context, len(change.new) - last.new.stop)
    old = range(first.old.start - above, last.old.stop + below)
    new = range(first.new.start - above, last.new.stop + below)
    lines = []
    shown_up_to = new.start
    for hunk in hunks:
        lines += _new_lines(change, " ", range(shown_up_to, hunk.new.start))
        lines += [_Line("-", 0, change.old[index]) for index in hunk.old]
        lines += _new_lines(change, "+", hunk.new)
        shown_up_to = hunk.new.stop
    lines += _new_lines(change, " ", range(shown_up_to, new.stop))
    return _Passage(old, new, lines)


def _new_lines(change: Change, marker: Literal[" ", "+"], span: range) -> list[_Line]:
    return [_Line(marker, index + 1, change.new[index]) for index in span]


def parts(changes: list[Change], room: int) -> list[list[Section]]:
    """Returns every line of every hunk, in parts of `room` characters.

    There are as few parts as keep files and hunks whole.
    """
    packed: list[list[Section]] = []
    room_left = 0
    for change in changes:
        title = f"Diff of {change.heading}"
        room_for_text = max(room - len(title) - _FRAME, int(room * _LEAST_SHARE))
        for text in _pieces(change, room_for_text):
            size = len(title) + len(text) + _FRAME
            if size > room_left:
                packed.append([])
                room_left = room
            packed[-1].append(Section(title, text))
            room_left -= size
    return packed


def size(change: Change) -> int:
    """Returns how many characters auditors get of a change."""
    return len(change.heading) + sum(map(len, _pieces(change, sys.maxsize)))


def _pieces(change: Change, room: int) -> list[str]:
    """Returns one file's numbered lines, in texts of at most `room` characters."""
    blocks = []
    for passage in _passages(change, AUDIT_CONTEXT):
        rows = []
        for line in passage.lines:
            row = _row(line)
            for start in range(0, len(row), room):  # a row that is longer than the room is cut up
                rows.append(row[start : start + room])
        blocks += _joined_to_fit(rows, "\n", room)
    return _joined_to_fit(blocks, f"\n{_GAP}\n", room) or [change.heading]


def _row(line: _Line) -> str:
    text = line.text
    if line.marker == " " and len(text) > _LONGEST_UNCHANGED:
        text = f"{text[:_LONGEST_UNCHANGED]}…"
    return f"{line.number or ''}|{line.marker}{text}"


def _joined_to_fit(items: list[str], separator: str, room: int) -> list[str]:
    """Returns the items in order, joined into as few texts of `room` characters as can be."""
    groups: list[list[str]] = []
    room_left = 0
    for item in items:
        if not groups or len(item) > room_left:
            groups.append([])
            room_left = room
        groups[-1].append(item)
        room_left -= len(item) + len(separator)
    return [separator.join(group) for group in groups]


def patch(changes: list[Change]) -> str:
    """Returns the changes as a unified diff. A file without hunks gets its heading instead."""
    return "".join(f"{row}\n" for change in changes for row in _patch_rows(change))


def _patch_rows(change: Change) -> list[str]:
    old_name = f"a/{_without_line_breaks(change.old_path)}"
    new_name = f"b/{_without_line_breaks(change.path)}"
    rows = [f"diff --git {old_name} {new_name}"]
    if not change.hunks:
        return [*rows, _without_line_breaks(change.heading)]
    if change.summarised:
        rows.append(_without_line_breaks(change.heading))
    rows.append("--- /dev/null" if change.status == "added" else f"--- {old_name}")
    rows.append("+++ /dev/null" if change.status == "deleted" else f"+++ {new_name}")
    for passage in _passages(change, PATCH_CONTEXT):
        rows.append(f"@@ -{_start_and_length(passage.old)} +{_start_and_length(passage.new)} @@")
        rows += [line.marker + line.text for line in passage.lines]
    return rows


def _without_line_breaks(text: str) -> str:
    return " ".join(text.splitlines())


def _start_and_length(span: range) -> str:
    # A patch counts from 1, and gives an empty span by the line before it.
    start = span.start + 1 if span else span.start
    return f"{start},{len(span)}"
