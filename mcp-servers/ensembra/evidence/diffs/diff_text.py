"""Lays a diff out: with line numbers and in parts for auditors, and as a plain patch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.redact import redact
from ensembra.sections import Section

AUDIT_CONTEXT, PATCH_CONTEXT = 8, 3
_FRAME = 40  # what a section's title and fence add to a brief, besides the heading
_GAP = "..."


class _Line(NamedTuple):
    marker: str
    number: int  # on the new side; 0 for a removed line
    text: str


def redacted(change: Change) -> Change:
    """Whole texts, since a hunk may hold too little of a key to tell what it is."""
    shown = (change.old if change.removed else [], change.new if change.hunks else [])
    old, new = (redact("\n".join(lines)).split("\n") if lines else [] for lines in shown)
    return change._replace(old=old, new=new)


def _passages(change: Change, context: int) -> Iterator[tuple[Hunk, list[_Line]]]:
    """Hunks that lie close together, joined and with their context."""
    groups: list[list[Hunk]] = []
    for hunk in change.hunks:
        if groups and hunk.new.start - groups[-1][-1].new.stop <= 2 * context:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = min(context, first.new.start), min(context, len(change.new) - last.new.stop)
        lines, at = [], first.new.start - lead
        for hunk in group:
            lines += _marked(change, " ", range(at, hunk.new.start))
            lines += [_Line("-", 0, change.old[index]) for index in hunk.old]
            lines += _marked(change, "+", hunk.new)
            at = hunk.new.stop
        old, new = (range(start.start - lead, end.stop + trail) for start, end in zip(first, last))
        yield Hunk(old, new), lines + _marked(change, " ", range(at, at + trail))


def _marked(change: Change, marker: str, span: range) -> list[_Line]:
    return [_Line(marker, index + 1, change.new[index]) for index in span]


def parts(changes: list[Change], room: int) -> list[list[Section]]:
    """Every line of every hunk, in as few parts of `room` characters as keep files and hunks whole."""
    packed: list[list[Section]] = []
    left = 0
    for change in changes:
        title = f"Diff of {change.heading}"
        for text in _pieces(change, max(room - len(title) - _FRAME, room // 4)):
            size = len(title) + len(text) + _FRAME
            if size > left:
                packed.append([])
                left = room
            packed[-1].append(Section(title, text))
            left -= size
    return packed


def _pieces(change: Change, room: int) -> list[str]:
    blocks = []
    for _, lines in _passages(change, AUDIT_CONTEXT):
        rows = [f"{line.number or ''}|{line.marker}{line.text}" for line in lines]
        short = [row[start : start + room] for row in rows for start in range(0, len(row), room)]
        blocks += _filled(short, "\n", room)
    return _filled(blocks, f"\n{_GAP}\n", room) or [change.heading]


def _filled(items: list[str], between: str, room: int) -> list[str]:
    groups: list[list[str]] = []
    left = 0
    for item in items:
        if not groups or len(item) > left:
            groups.append([])
            left = room
        groups[-1].append(item)
        left -= len(item) + len(between)
    return [between.join(group) for group in groups]


def patch(changes: list[Change]) -> str:
    rows = []
    for change in changes:
        old, new = (
            f"{side}/{' '.join(path.splitlines())}"
            for side, path in zip("ab", (change.old_path, change.path))
        )
        rows.append(f"diff --git {old} {new}")
        if not change.hunks:
            rows.append(" ".join(change.heading.splitlines()))
            continue
        rows.append(f"--- {'/dev/null' if change.status == 'added' else old}")
        rows.append(f"+++ {'/dev/null' if change.status == 'deleted' else new}")
        for hunk, lines in _passages(change, PATCH_CONTEXT):
            went, came = (f"{span.start + bool(span)},{len(span)}" for span in hunk)
            rows += [f"@@ -{went} +{came} @@", *(line.marker + line.text for line in lines)]
    return "".join(f"{row}\n" for row in rows)
