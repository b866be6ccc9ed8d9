"""Describes the change of a data, generated or vendored file in a few lines."""

from __future__ import annotations

import json
import re

from ensembra.evidence.summaries.edits import (
    SMALL_CHANGE,
    Edit,
    labelled,
    only_in,
    shortened,
    size_of,
)
from ensembra.evidence.summaries.kinds import BulkKind
from ensembra.text import counted, some

_SAMPLES = 5  # lines on each side
_FEW_PARTS = 30  # if no more differ, all are shown
_SMALL_LIBRARY_FILE = 2_000  # characters; a library comes and goes as hundreds of such files
_MOST_ACTIVE_PARTS = 20
_ACTIVE_SVG = r"(?i)(?:<script|<foreignObject|<!ENTITY|javascript:|\son[a-z]{3,20}\s?=)[^\n]{0,200}"
_SQL_STRING = r"'[^'\\]*(?:\\.[^'\\]*)*(?:'|\\?$)"
# What is left of a line of plain values when its strings are taken out.
_SQL_ROW = (
    r"(?:INSERT (?:IGNORE )?INTO ([\w.`\"\[\]]+)(?: ?\([^()]*\))? VALUES ?)?"
    r"\((?:[-+\d.,() \t]|NULL|TRUE|FALSE|DEFAULT)*;?"
)


def describe(kind: BulkKind, path: str, edit: Edit) -> list[str]:
    """Returns the summary, or no lines if the change should be shown as it is."""
    is_whole_library_file = kind == "vendored" and len(edit.sides) == 1
    if edit.is_small(_SMALL_LIBRARY_FILE if is_whole_library_file else SMALL_CHANGE):
        return []
    extension = path.rpartition(".")[2].lower()
    if kind == "data" and extension == "sql":
        return _dump(edit)
    lines = sizes(edit)
    if extension in ("csv", "tsv", "psv"):
        lines += _header(edit)
    if extension == "svg":
        lines += labelled("active content", _new_active_parts(edit), _MOST_ACTIVE_PARTS)
    if extension in ("json", "geojson", "map") and edit.new:
        lines.append(_shape(edit.new))
    conflict = conflict_in(edit.new)
    if conflict:
        lines.append(f"The file has {conflict}.")
    return lines + edit.samples(_SAMPLES, all_up_to=_FEW_PARTS)


def holds_instructions(path: str, edit: Edit) -> bool:
    """Returns whether a data file may bring something that runs, which auditors must see."""
    if path.lower().endswith(".svg"):
        return bool(_new_active_parts(edit))
    return path.lower().endswith(".sql")


def _new_active_parts(edit: Edit) -> list[str]:
    return only_in(re.findall(_ACTIVE_SVG, edit.new), re.findall(_ACTIVE_SVG, edit.old))


def conflict_in(text: str) -> str:
    """Returns words for the first marker that a merge left in the text, or "" if there is none."""
    marker = re.search(r"(?m)^(?:<{7}|>{7})(?: |$)", text)
    if not marker:
        return ""
    line = text.count("\n", 0, marker.start()) + 1
    return f"a merge conflict marker on line {line}"


def sizes(edit: Edit) -> list[str]:
    before = f"{counted(len(edit.old_lines), 'line')}, {counted(edit.old_size, 'byte')}"
    after = f"{counted(len(edit.new_lines), 'line')}, {counted(edit.new_size, 'byte')}"
    if not edit.old:
        return [f"New content: {after}"]
    if not edit.new:
        return [f"All content removed: {before}"]
    changed = f"{counted(len(edit.added), 'line')} added, {len(edit.removed):,} removed"
    if not (edit.added or edit.removed):
        changed = "The same lines in another order"
    return [f"Before: {before}", f"After: {after}", changed]


def _header(edit: Edit) -> list[str]:
    headers = [shortened(text.partition("\n")[0]) for text in edit.sides]
    if headers[0] == headers[-1]:
        return [f"header: {headers[0]}"]
    return [f"header before: {headers[0]}", f"header after: {headers[1]}"]


def _shape(text: str) -> str:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        return f"The file does not parse as JSON: {error}"
    if isinstance(value, dict):
        return f"An object with {counted(len(value), 'key')}: {some(list(value))}"
    if isinstance(value, list):
        return f"A list of {counted(len(value), 'item')}"
    return "A single value"


def _dump(edit: Edit) -> list[str]:
    """Returns each changed statement that is not a row of values, and a sample of the rows."""
    old = _statements(edit.old_lines)
    new = _statements(edit.new_lines)
    added = only_in(new, old)
    removed = only_in(old, new)
    rows = size_of(edit.added) + size_of(edit.removed) - size_of(added) - size_of(removed)
    if rows <= max(SMALL_CHANGE, size_of(added) + size_of(removed)):
        return []
    return [
        *sizes(edit),
        *edit.samples(_SAMPLES),
        "Every changed line that is not a row of values follows.",
        *(f"added: {line}" for line in added),
        *(f"removed: {line}" for line in removed),
    ]


def _statements(lines: list[str]) -> list[str]:
    """Returns the lines of a SQL file that are not rows of plain values."""
    string = re.compile(_SQL_STRING)
    row = re.compile(_SQL_ROW, re.IGNORECASE)
    found = []
    is_copying = False
    for line in filter(None, lines):
        if is_copying:
            is_copying = line != "\\."
        elif not row.fullmatch(string.sub("", line).strip()):
            found.append(line)
            is_copying = line.startswith("COPY ") and line.endswith("FROM stdin;")
    return found
