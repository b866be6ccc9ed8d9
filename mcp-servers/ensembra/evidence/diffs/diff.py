"""What differs between two snapshots, file by file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import blobs, split
from ensembra.evidence.repo.snapshots import Trees
from ensembra.evidence.repo.working_files import EXECUTABLE, LINK, text_of
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.pipeline.risk.path_roles import is_source
from ensembra.redact import is_secret_file

MAX_DATA_FILE = 2_000_000  # past this, a file that is not code is named and not shown
MAX_DIFF = 10_000_000
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_ABSENT = "000000"
_MARKS = rb"\n(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)"


class _Row(NamedTuple):
    old_mode: str
    mode: str
    old_id: str
    id: str
    letter: str
    old_path: str
    path: str


def changes(trees: Trees, before: str, after: str, private: Collection[str] = ()) -> list[Change]:
    """The texts are not redacted."""
    raw, _, patch = trees.git(
        "diff-tree",
        "-r",
        "-M",
        "-z",
        "--raw",
        "-U0",
        "--full-index",
        "--ignore-cr-at-eol",
        before,
        after,
    ).partition(b"\0\0")
    rows, hunks = (
        list(_rows(raw + b"\0" if raw and not raw.endswith(b"\0") else raw)),
        _hunks(patch),
    )
    contents = blobs(
        trees.git, (name for row in rows for name in (row.old_id, row.id) if name.strip("0"))
    )
    found = [
        Change(row.path, "added", row.path, [], [], [], withheld="it was ignored")
        if row.path in private and row.letter == "A"
        else _change(
            row,
            contents.get(row.old_id, b""),
            contents.get(row.id, b""),
            hunks.get((row.old_id, row.id)),
        )
        for row in rows
    ]
    sizes = {change.path: len(change.added_text) + len(change.removed_text) for change in found}
    if sum(sizes.values()) > MAX_DIFF:
        largest = max(sizes, key=sizes.__getitem__)
        raise EnsembraError(
            f"The diff is over {MAX_DIFF:,} characters; its largest file is {largest}. "
            "Ignore generated files, or audit less at a time."
        )
    return found


def _rows(raw: bytes) -> Iterator[_Row]:
    fields = iter(split(raw))
    for about in fields:
        old_mode, mode, old_id, name, letter = about[1:].split()
        old_path = next(fields)
        yield _Row(
            old_mode,
            mode,
            old_id,
            name,
            letter[0],
            old_path,
            next(fields) if letter[0] == "R" else old_path,
        )


def _hunks(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    """By the two contents' ids, which no odd file name can confuse."""
    found: dict[tuple[str, str], list[Hunk]] = {}
    current: list[Hunk] = []
    for old_id, new_id, *numbers in re.findall(_MARKS, patch):
        if old_id:
            current = found[old_id.decode(), new_id.decode()] = []
        else:
            current.append(Hunk(_span(*numbers[:2]), _span(*numbers[2:])))
    return found


def _span(start: bytes, length: bytes) -> range:
    count = int(length or 1)
    first = int(start) - bool(count)  # an empty span is given by the line before it
    return range(first, first + count)


def _change(row: _Row, old: bytes, new: bytes, hunks: list[Hunk] | None) -> Change:
    withheld = _reason_to_withhold(row, old, new)
    old_lines, new_lines = ([] if withheld else _lines(data) for data in (old, new))
    if old_lines == new_lines:
        hunks = []
    elif not hunks:  # git gives none for a file that became a link, or for code with a NUL in it
        hunks = [Hunk(range(len(old_lines)), range(len(new_lines)))]
    else:
        hunks = [Hunk(_within(hunk.old, old_lines), _within(hunk.new, new_lines)) for hunk in hunks]
    remarks = {
        "a symbolic link": row.mode == LINK,
        "executable": row.old_mode == _ABSENT and row.mode == EXECUTABLE,
        f"mode {row.old_mode} to {row.mode}": row.old_mode != row.mode
        and _ABSENT not in (row.old_mode, row.mode),
        "line endings changed": bool(old_lines and new_lines)
        and ((b"\r\n" in old) != (b"\r\n" in new) or (old != new and not hunks)),
    }
    said = tuple(remark for remark, holds in remarks.items() if holds)
    return Change(
        row.path,
        _STATUS.get(row.letter, "modified"),
        row.old_path,
        old_lines,
        new_lines,
        hunks,
        said,
        withheld,
    )


def _within(span: range, lines: list[str]) -> range:
    """To git, a byte-order mark alone is a line."""
    return range(min(span.start, len(lines)), min(span.stop, len(lines)))


def _reason_to_withhold(row: _Row, old: bytes, new: bytes) -> str:
    if is_secret_file(row.path) or is_secret_file(row.old_path):
        return "it holds secrets"
    # An interpreter runs a script with a NUL in a comment, so that alone must not hide one.
    script = is_source(row.path) or new.startswith(b"#!")
    if any(b"\0" in data[:8000] and not (script and _is_utf8(data)) for data in (old, new)):
        return "binary"
    return "too large" if max(len(old), len(new)) > MAX_DATA_FILE and not script else ""


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data


def _lines(data: bytes) -> list[str]:
    text = text_of(data)
    return text.removesuffix("\n").split("\n") if text else []
