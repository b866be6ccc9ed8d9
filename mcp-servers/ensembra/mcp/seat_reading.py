"""Holds what a seat's sub-agent gets from Read and Grep to the rules of a brief.

Glob gives only names, which a brief has too. The shapes of the results are the host's.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.summaries import notebooks
from ensembra.evidence.summaries.edits import Edit
from ensembra.json_schema import Json
from ensembra.mcp.seat_files import SeatFiles, text_of
from ensembra.redact import has_placeholder, redact

_MOST_ROWS = 500
_MOST_SHOWN = 18_000  # characters; the host moves a longer result into its own, closed, folder
_MOST_REDACTED = 10_000_000  # characters for one search, since a hook that times out hides nothing
_LONGEST_ROW = 500
_LONGEST_LINE = 80_000  # about where the host cuts a minified file
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_GAP = "--"
_CUT = "[The rest is left out. Narrow the search.]"


class Result(NamedTuple):
    """The parts of a tool's result that plugin.json has the hook send."""

    kind: str  # Read's type, or Grep's mode
    content: str  # Grep's rows
    names: str  # Grep's files, as JSON
    first_line: str
    line_count: str
    limit: str  # given if Grep stopped at it


class _Row(NamedTuple):
    start: str  # the path and the line's number, as Grep wrote them
    path: str
    number: int
    text: str


def checked_input(tool: str, asked: Json, cwd: str) -> Json:
    """Returns what to call the tool with, and refuses a file that is closed to seats."""
    files = SeatFiles(cwd)
    path = _target(asked, cwd)
    _require_open(files, path)
    if tool == "Read":
        return asked
    # A row can only be checked against its file if it has its number.
    rows = min(int(asked.get("head_limit") or _MOST_ROWS), _MOST_ROWS)
    return {**asked, "-n": True, "head_limit": rows}


def shown(tool: str, asked: Json, cwd: str, result: Result) -> Json | None:
    """Returns what the seat gets in place of a result, or None if that holds no text."""
    files = SeatFiles(cwd)
    path = _target(asked, cwd)
    _require_open(files, path)
    if tool == "Read":
        return _read(files, path, result)
    output = _search(files, path, cwd, result)
    if result.limit:
        output["appliedLimit"] = int(result.limit)
    if asked.get("offset"):
        output["appliedOffset"] = int(asked["offset"])
    return output


def in_place_of_result(tool: str, line: str) -> Json:
    """Returns a result of that tool which holds only this line."""
    return _file_text("", [line], 1, 1) if tool == "Read" else _rows([line])


def _target(asked: Json, cwd: str) -> str:
    written = asked.get("file_path") or asked.get("path") or ""
    return os.path.abspath(os.path.join(cwd, os.path.expanduser(str(written).strip())))


def _require_open(files: SeatFiles, path: str) -> None:
    reason = files.why_closed(path)
    is_text = os.path.isfile(path) and not path.lower().endswith(_PICTURES)
    if not reason and is_text and files.is_too_large(path):
        reason = "it is too large to be searched for secrets"
    if not reason and is_text and files.is_binary(path):
        reason = "it is not text"
    if reason:
        raise EnsembraError(
            "closed-to-seats", f"Seats are not shown {path}, because {reason}. Go on without it."
        )


def _read(files: SeatFiles, path: str, result: Result) -> Json | None:
    if result.kind == "notebook":
        cells = _cells(text_of(path))
        return _file_text(path, cells, 1, len(cells))
    if result.kind != "text":
        return None
    first = max(1, int(result.first_line))
    lines = files.lines(path, first, int(result.line_count))
    return _file_text(path, list(map(_shortened, lines)), first, files.line_count(path))


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    return f"{line[:_LONGEST_LINE]}[The rest of this line is left out.]"


def _cells(notebook: str) -> list[str]:
    """Returns a notebook as a diff shows it: its cells, without their outputs."""
    sides = notebooks.both_sides(Edit(b"", notebook.encode()))
    return redact("\n".join(sides[1]) if sides else notebook).split("\n")


def _file_text(path: str, lines: list[str], first: int, total: int) -> Json:
    file = {
        "filePath": path,
        "content": "\n".join(lines),
        "numLines": len(lines),
        "startLine": first,
        "totalLines": total,
    }
    return {"type": "text", "file": file}


def _search(files: SeatFiles, target: str, cwd: str, result: Result) -> Json:
    """Leaves closed files out in silence, since even a match in one tells of its content."""

    def is_open(name: str) -> bool:
        path = os.path.join(cwd, name) if name else target
        return os.path.isfile(path) and not files.why_closed(path)

    rows = result.content.split("\n")
    if result.kind == "content":
        return _rows(_fitting(_open_rows(files, target, cwd, rows)))
    if result.kind == "count":
        counts = [row for row in rows if row and is_open(row.rpartition(":")[0])]
        total = sum(int(row.rpartition(":")[2]) for row in counts)
        return {
            "mode": "count",
            "numFiles": len(counts),
            "filenames": [],
            "content": "\n".join(_fitting(counts)),
            "numMatches": total,
        }
    names = list(filter(is_open, json.loads(result.names)))
    return {"mode": "files_with_matches", "filenames": _fitting(names), "numFiles": len(names)}


def _fitting(rows: Iterable[str]) -> list[str]:
    """Returns as many rows as the host shows in place."""
    kept: list[str] = []
    size = 0
    for row in rows:
        size += len(row) + 1
        if size > _MOST_SHOWN:
            return [*kept, _CUT]
        kept.append(row)
    return kept


def _rows(rows: list[str]) -> Json:
    content = "\n".join(rows)
    return {
        "mode": "content",
        "numFiles": 0,
        "filenames": [],
        "content": content,
        "numLines": len(rows),
    }


def _open_rows(files: SeatFiles, target: str, cwd: str, rows: list[str]) -> Iterator[str]:
    """Yields the rows that are known to come from open files, redacted."""
    has_begun = False
    follows_gap = False
    for written in rows:
        if written == _GAP:
            follows_gap = True
            continue
        readings = list(_readings(written, target, cwd))
        if not readings or any(files.why_closed(row.path) for row in readings):
            continue
        if files.characters_redacted > _MOST_REDACTED:
            yield _CUT
            return
        if follows_gap and has_begun:
            yield _GAP
        follows_gap = False
        has_begun = True
        yield _redacted(files, readings)


def _readings(written: str, target: str, cwd: str) -> Iterator[_Row]:
    """Yields each way to read a row as a line of a real file, whose name may hold `-1-`."""
    if os.path.isfile(target):
        if match := re.match(r"(\d+)[:-]", written):
            yield _Row(match[0], target, int(match[1]), written[match.end() :])
        return
    for match in re.finditer(r"(?=(([:-])(\d+)\2))", written):
        path = os.path.join(cwd, written[: match.start()])
        if os.path.isfile(path):
            end = match.end(1)
            yield _Row(written[:end], path, int(match[3]), written[end:])


def _redacted(files: SeatFiles, readings: list[_Row]) -> str:
    """Returns a row with its file's redacted line, since the row may hold a part of a secret."""
    for row in readings:
        if files.is_too_large(row.path):
            return f"{row.start}[a line of a file that is too large to be searched for secrets]"
        if files.is_binary(row.path):  # Grep reads more than a brief does, such as broken UTF-16
            return f"{row.start}[a line of a file that is not text]"
        line = "".join(files.lines(row.path, row.number, 1))
        if has_placeholder(line) or not line:
            return row.start + line[:_LONGEST_ROW]
    return readings[0].start + redact(readings[0].text)
