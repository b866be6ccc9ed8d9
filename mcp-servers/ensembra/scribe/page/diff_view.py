"""The page's diff, with each finding under the line that it is about."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ensembra.pipeline.model.facts import ChangedFile
from ensembra.pipeline.model.records import Finding
from ensembra.scribe.documents import audit_section
from ensembra.scribe.formats import html
from ensembra.scribe.formats.blocks import Paragraph, tone
from ensembra.scribe.formats.html import Html, tag

_MOST_UNFOLDED_LINES = 400  # in all; past this, only files with findings are open
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class _Row(NamedTuple):
    kind: Literal["added", "removed", "same", "remark"]
    number: int  # in the old file for a removed line, else in the new; 0 for a remark
    text: str


class _Place(NamedTuple):
    path: str
    line: int
    is_removed: bool


class Drawn(NamedTuple):
    diff: Html
    elsewhere: list[Finding]  # the findings that have no line in the diff


def draw(files: list[ChangedFile], patch: str, findings: list[Finding]) -> Drawn:
    rows_by_header = _rows_by_header(patch)
    unplaced = {_place_of(finding): finding for finding in findings if finding["located"]}
    lines_so_far = 0
    drawn_files = []
    for file in files:
        rows = rows_by_header.get(_header_of(file), [])
        lines = []
        has_findings = False
        for row in rows:
            lines.append(_line(row))
            finding = unplaced.pop(_Place(file["path"], row.number, row.kind == "removed"), None)
            if finding:
                lines.append(_note(finding))
                has_findings = True
        lines_so_far += len(rows)
        is_open = has_findings or lines_so_far <= _MOST_UNFOLDED_LINES
        drawn_files.append(tag("details", _summary(file), *lines, open="open" if is_open else ""))
    unlocated = [finding for finding in findings if not finding["located"]]
    return Drawn(tag("div", *drawn_files), [*unplaced.values(), *unlocated])


def _place_of(finding: Finding) -> _Place:
    return _Place(finding["path"], finding["line"], bool(finding.get("removed")))


def _header_of(file: ChangedFile) -> str:
    return f"diff --git a/{file.get('old_path', file['path'])} b/{file['path']}"


def _rows_by_header(patch: str) -> dict[str, list[_Row]]:
    """Returns each file's rows, by the line that opens the file in the patch."""
    files: dict[str, list[_Row]] = {}
    rows: list[_Row] = []
    old_number = 0
    new_number = 0
    for line in patch.split("\n"):
        hunk = _HUNK_HEADER.match(line)
        if line.startswith("diff --git "):
            rows = []
            files[line] = rows
        elif hunk:
            old_number = int(hunk[1])
            new_number = int(hunk[2])
            rows.append(_Row("remark", 0, line))
        elif rows and line.startswith("+"):
            rows.append(_Row("added", new_number, line[1:]))
            new_number += 1
        elif rows and line.startswith("-"):
            rows.append(_Row("removed", old_number, line[1:]))
            old_number += 1
        elif rows and line.startswith(" "):
            rows.append(_Row("same", new_number, line[1:]))
            old_number += 1
            new_number += 1
        elif line and not line.startswith(("--- ", "+++ ")):  # such as that the file is binary
            rows.append(_Row("remark", 0, line))
    return files


def _summary(file: ChangedFile) -> Html:
    change = tag("small", f"{file['status']} {audit_section.line_counts(file)}")
    return tag("summary", html.inline(audit_section.file_name(file)), change)


def _line(row: _Row) -> Html:
    return tag(f"div.line.{row.kind}", tag("i", str(row.number or "")), tag("span", row.text))


def _note(finding: Finding) -> Html:
    text = html.render([Paragraph(audit_section.finding_line(finding))])
    return tag(f"div.note.{tone(finding['severity'])}", text)
