"""Splits a large change into slices that belong together, such as a module with its tests.

A seat stops at a handful of findings however much it reads, so less to read means more found.
"""

from __future__ import annotations

import math
import posixpath
import re

from ensembra.evidence.diffs import diff_text
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_product
from ensembra.sections import Section

SLICE = 600  # changed lines
_SLACK = 1.25  # hunks are kept whole, so parts do not fill up
_MARKS_OF_A_TEST = r"^test_|[._-](?:tests?|spec)$|(?:Tests?|Spec)$"
_NAMED_AFTER_ITS_FOLDER = ("index", "__init__", "mod", "main")


def parts(changes: list[Change], room: int, most: int | None = None) -> list[list[Section]]:
    """Returns every line of every hunk, in slices of like size that each fit `room` characters.

    Slices grow, as far as the room allows, where there would be more than `most`.
    """
    lines = max(SLICE, math.ceil(_lines(changes) / most)) if most else SLICE
    found = _sliced(changes, room, lines)
    if not most or len(found) <= most:
        return found
    fewest = diff_text.parts(changes, room)
    # Hunks and modules are kept whole, so they may need more slices than their lines would fill.
    while len(fewest) <= most and lines < _lines(changes):
        lines = math.ceil(lines * _SLACK)
        found = _sliced(changes, room, lines)
        if len(found) <= most:
            return found
    return min(found, fewest, key=len)


def _sliced(changes: list[Change], room: int, lines: int) -> list[list[Section]]:
    """Returns slices of about so many changed lines."""
    total = _size(changes)
    count = max(math.ceil(_lines(changes) / lines), math.ceil(total / room))
    if count <= 1:
        return diff_text.parts(changes, room)
    slices: list[list[Change]] = [[] for _ in range(count)]
    placed = 0
    for group in _groups(changes):
        size = _size(group)
        # A group goes where its middle falls, so that no slice is a few leftover files.
        slices[min(count - 1, (placed + size // 2) * count // total)] += group
        placed += size
    return [part for each in slices for part in diff_text.parts(each, _room_for(each, room, lines))]


def _room_for(changes: list[Change], room: int, lines: int) -> int:
    """Returns the size of a slice's parts. One module far larger than a slice is cut up evenly."""
    count = _lines(changes) // lines
    if count <= 1:
        return room
    return min(room, math.ceil(_SLACK * _size(changes) / count))


def _size(changes: list[Change]) -> int:
    return sum(map(diff_text.size, changes))


def _lines(changes: list[Change]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for change in changes for hunk in change.hunks)


def _groups(changes: list[Change]) -> list[list[Change]]:
    """Returns each source file with the files that are named after it, folder by folder."""
    groups = {change.path: [change] for change in changes if is_product(change.path)}
    by_name: dict[str, list[str]] = {}
    for path in groups:
        by_name.setdefault(_name(path), []).append(path)
    for change in changes:
        if is_product(change.path):
            continue
        folders = set(change.path.split("/"))
        namesakes = by_name.get(_name(change.path), [change.path])
        owner = max(namesakes, key=lambda path: len(folders.intersection(path.split("/"))))
        groups.setdefault(owner, []).append(change)
    return [groups[path] for path in sorted(groups)]


def _name(path: str) -> str:
    folder, file = posixpath.split(path)
    name = re.sub(_MARKS_OF_A_TEST, "", posixpath.splitext(file)[0])
    return (posixpath.basename(folder) if name in _NAMED_AFTER_ITS_FOLDER else name).lower()
