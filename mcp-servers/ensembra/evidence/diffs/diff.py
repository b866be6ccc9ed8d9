"""What differs between two snapshots, file by file."""

from __future__ import annotations

import re
from collections.abc import Collection

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.plumbing import ABSENT, Difference, differences, read_both_sides
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import EXECUTABLE, SYMLINK, text_of
from ensembra.pipeline.model.facts import FileStatus
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.pipeline.risk.path_roles import is_source
from ensembra.redact import is_secret_file

MAX_DATA_FILE = 2_000_000  # past this many bytes, a file that is not code is named and not shown
MAX_DIFF = 10_000_000  # characters
_BYTES_SEARCHED_FOR_NUL = 8000  # as many as git looks at, to tell whether a file is binary
_STATUS_BY_LETTER: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_DIFF_OPTIONS = ("-r", "-M", "-z", "--raw", "-U0", "--full-index", "--ignore-cr-at-eol")
# The line of a patch that gives a file's two ids, or the line that opens a hunk.
_IDS_OR_HUNK = rb"\n(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)"


def changes(
    trees: Snapshots, before: str, after: str, private: Collection[str] = ()
) -> list[Change]:
    """Returns each file's change, not yet redacted. A new file in `private` is only named."""
    output = trees.git("diff-tree", *_DIFF_OPTIONS, before, after)
    raw, separator, patch = output.partition(b"\0\0")
    if separator:
        raw += b"\0"  # the first of the two ends the last row
    rows = list(differences(raw))
    hunks = _hunks_by_ids(patch)
    contents = read_both_sides(trees.git, rows)
    found = []
    for row in rows:
        if row.letter == "A" and row.path in private:
            found.append(Change(row.path, "added", row.path, [], [], [], withheld="it was ignored"))
        else:
            old = contents.get(row.old.id, b"")
            new = contents.get(row.new.id, b"")
            found.append(_change(row, old, new, hunks.get((row.old.id, row.new.id), [])))
    _require_auditable_size(found)
    return found


def _require_auditable_size(found: list[Change]) -> None:
    sizes = {change.path: len(change.added_text) + len(change.removed_text) for change in found}
    if sum(sizes.values()) > MAX_DIFF:
        largest = max(sizes, key=lambda path: sizes[path])
        raise EnsembraError(
            "diff-too-large",
            f"The diff is over {MAX_DIFF:,} characters; its largest file is {largest}. "
            "Ignore generated files, or audit less at a time.",
        )


def _hunks_by_ids(patch: bytes) -> dict[tuple[str, str], list[Hunk]]:
    """Returns the hunks by the ids of the old and new content, which no odd name can confuse."""
    found: dict[tuple[str, str], list[Hunk]] = {}
    current: list[Hunk] = []
    for match in re.findall(_IDS_OR_HUNK, patch):
        old_id, new_id, old_start, old_length, new_start, new_length = match
        if old_id:
            current = []
            found[old_id.decode(), new_id.decode()] = current
        else:
            current.append(Hunk(_span(old_start, old_length), _span(new_start, new_length)))
    return found


def _span(start: bytes, length: bytes) -> range:
    """Returns the lines, counted from 0, that one side of a hunk's heading names."""
    count = int(length or 1)
    # git counts from 1, and gives an empty span by the line before it.
    first = int(start) - 1 if count else int(start)
    return range(first, first + count)


def _change(row: Difference, old: bytes, new: bytes, git_hunks: list[Hunk]) -> Change:
    withheld = _reason_to_withhold(row, old, new)
    old_lines = [] if withheld else _lines(old)
    new_lines = [] if withheld else _lines(new)
    hunks = _fitted_hunks(git_hunks, old_lines, new_lines)
    remarks = _remarks_on_mode(row.old.mode, row.new.mode)
    if old_lines and new_lines:
        other_endings = (b"\r\n" in old) != (b"\r\n" in new)
        only_unseen_changes = old != new and not hunks
        if other_endings or only_unseen_changes:
            remarks.append("line endings changed")
    return Change(
        path=row.path,
        status=_STATUS_BY_LETTER.get(row.letter, "modified"),
        old_path=row.old_path,
        old=old_lines,
        new=new_lines,
        hunks=hunks,
        remarks=tuple(remarks),
        withheld=withheld,
    )


def _fitted_hunks(git_hunks: list[Hunk], old: list[str], new: list[str]) -> list[Hunk]:
    """Returns hunks that agree with the lines as we read them."""
    if old == new:
        return []
    if not git_hunks:  # git gives none for a file that became a symlink, or for code with a NUL
        return [Hunk(range(len(old)), range(len(new)))]
    return [Hunk(_within(hunk.old, old), _within(hunk.new, new)) for hunk in git_hunks]


def _within(span: range, lines: list[str]) -> range:
    """Returns the span, cut to the lines that exist. To git, a byte-order mark alone is a line."""
    return range(min(span.start, len(lines)), min(span.stop, len(lines)))


def _remarks_on_mode(old_mode: str, new_mode: str) -> list[str]:
    remarks = []
    if new_mode == SYMLINK:
        remarks.append("a symbolic link")
    if old_mode == ABSENT and new_mode == EXECUTABLE:
        remarks.append("executable")
    if old_mode != new_mode and ABSENT not in (old_mode, new_mode):
        remarks.append(f"mode {old_mode} to {new_mode}")
    return remarks


def _reason_to_withhold(row: Difference, old: bytes, new: bytes) -> str:
    """Returns why a file's content is not shown, or "" if it is."""
    if is_secret_file(row.path) or is_secret_file(row.old_path):
        return "it holds secrets"
    is_code = is_source(row.path) or new.startswith(b"#!")
    if _is_binary(old, is_code) or _is_binary(new, is_code):
        return "binary"
    if not is_code and max(len(old), len(new)) > MAX_DATA_FILE:
        return "too large"
    return ""


def _is_binary(data: bytes, is_code: bool) -> bool:
    if b"\0" not in data[:_BYTES_SEARCHED_FOR_NUL]:
        return False
    # An interpreter runs a script with a NUL in a comment, so that alone must not hide one.
    return not (is_code and _is_utf8(data))


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data


def _lines(data: bytes) -> list[str]:
    text = text_of(data)
    return text.removesuffix("\n").split("\n") if text else []
