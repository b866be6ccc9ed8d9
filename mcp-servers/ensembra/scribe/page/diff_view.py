"""The page's diff, with each finding under the line that it is about."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.scribe.documents import audit_section
from ensembra.scribe.formats import html
from ensembra.scribe.formats.blocks import Paragraph, tone
from ensembra.scribe.formats.html import Html, tag

UNFOLDED_LINES = 400  # in all; past this, only files with findings are open
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KINDS = {"+": "added", "-": "removed", " ": "same"}


class Row(NamedTuple):
    kind: str  # one of `_KINDS`, or remark
    number: int  # in the old file for a removed line, else in the new
    text: str


def _rows_by_header(patch: str) -> dict[str, list[Row]]:
    files: dict[str, list[Row]] = {}
    rows: list[Row] = []
    old = new = 0
    for line in patch.split("\n"):
        hunk = _HUNK.match(line)
        if line.startswith("diff --git "):
            rows = files[line] = []
        elif hunk:
            old, new = int(hunk[1]), int(hunk[2])
            rows.append(Row("remark", 0, line))
        elif rows and line[:1] in _KINDS:
            rows.append(Row(_KINDS[line[0]], old if line[0] == "-" else new, line[1:]))
            old, new = old + (line[0] != "+"), new + (line[0] != "-")
        elif line and not line.startswith(("--- ", "+++ ")):  # such as that the file is binary
            rows.append(Row("remark", 0, line))
    return files


def draw(files: list[Json], patch: str, findings: list[Json]) -> tuple[Html, list[Json]]:
    """The diff, and the findings that have no line in it."""
    hunks, room = _rows_by_header(patch), UNFOLDED_LINES
    waiting = {(f["path"], f["line"], bool(f.get("removed"))): f for f in findings if f["located"]}
    drawn = []
    for file in files:
        rows = hunks.get(f"diff --git a/{file.get('old_path', file['path'])} b/{file['path']}", [])
        before, lines = len(waiting), []
        for row in rows:
            lines.append(
                tag(f"div.line.{row.kind}", tag("i", str(row.number or "")), tag("span", row.text))
            )
            finding = waiting.pop((file["path"], row.number, row.kind == "removed"), None)
            if finding:
                note = html.render([Paragraph(audit_section.claim(finding).line)])
                lines.append(tag(f"div.note.{tone(finding['severity'])}", note))
        room -= len(rows)
        change = tag("small", f"{file.get('status', '')} {audit_section.line_counts(file)}")
        heading = tag("summary", html.inline(audit_section.file_name(file)), change)
        drawn.append(
            tag("details", heading, *lines, open="open" * (room >= 0 or len(waiting) < before))
        )
    return tag("div", *drawn), [*waiting.values(), *(f for f in findings if not f["located"])]
