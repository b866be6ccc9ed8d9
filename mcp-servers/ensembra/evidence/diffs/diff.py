"""What differs between two snapshots, file by file, and how much of each file auditors get."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple, get_args

from ensembra.errors import EnsembraError
from ensembra.evidence.diffs import filtered, hunks, readable
from ensembra.evidence.repo.plumbing import (
    ABSENT,
    Difference,
    StoredFile,
    differences,
    read_both_sides,
)
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import EXECUTABLE, SYMLINK
from ensembra.evidence.summaries.bulk import holds_instructions
from ensembra.evidence.summaries.edits import Edit
from ensembra.evidence.summaries.kinds import BulkKind, is_vendored, kind_of
from ensembra.evidence.summaries.summary import summarise, summarise_small_edit
from ensembra.fences import Fences
from ensembra.pipeline.model.facts import FileStatus
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.pipeline.risk.path_roles import is_code
from ensembra.redact import is_secret_file
from ensembra.store.project import Project

MAX_DATA_FILE = 2_000_000  # past this many bytes, a file that is not code is never shown whole
MAX_DIFF = 10_000_000  # characters
MAX_EXAMINED = 100_000  # bytes of a summarised file that code's own rules read
BINARY = "binary"  # the reason for which such a file is not shown
_STATUS_BY_LETTER: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_DIFF_OPTIONS = ("-r", "-M", "-z", "--raw", "-U0", "--full-index", "--ignore-cr-at-eol")
_LINGUIST = ("linguist-generated", "linguist-vendored")
_NO_FILE = StoredFile(ABSENT, "")


class Rules(NamedTuple):
    """What the project and the run say about showing files."""

    fence: Callable[[str], str] = lambda _: ""  # gives the reason why a path's content stays in
    private: Mapping[str, str] = MappingProxyType({})  # files that only look new, with the reason
    attributes: Mapping[str, Mapping[str, str]] = MappingProxyType({})  # git's, by path


_NO_RULES = Rules()


class FileDiff(NamedTuple):
    """One changed file."""

    shown: Change  # what auditors get, not yet redacted
    examined: Change  # what code's own rules read: the real lines, where that is cheap
    added: int  # how many real lines
    removed: int
    size: int  # in bytes, of the new side or else of the old
    hides_code: bool = False  # there is new code in it that nobody is shown
    lost_characters: bool = False  # bytes that were not UTF-8 have become U+FFFD
    bulk: str = ""  # its kind, if one summary may stand for many such files


def changes(trees: Snapshots, before: str, after: str) -> list[Change]:
    """Returns each file's change as code's own rules read it. Nothing is redacted."""
    return [file.examined for file in files(trees, before, after)]


def of_project(
    project: Project, before: str, after: str, private: Mapping[str, str]
) -> list[FileDiff]:
    """Returns each changed file as the project's fences and attributes let auditors have it."""
    trees = Snapshots(project)
    paths = trees.changed(before, after)
    attributes = filtered.attributes(History(project.root), paths, *_LINGUIST)
    if any(path.endswith(".gitattributes") for path in paths):
        # A change cannot declare itself generated, but what asks for a file to be read still holds.
        attributes = {
            path: {name: value for name, value in said.items() if value in ("unset", "false")}
            for path, said in attributes.items()
        }
    return files(trees, before, after, Rules(Fences(project.root).reason, private, attributes))


def files(trees: Snapshots, before: str, after: str, rules: Rules = _NO_RULES) -> list[FileDiff]:
    """Returns each changed file: whole, as a summary, or by name alone."""
    output = trees.git("diff-tree", *_DIFF_OPTIONS, before, after)
    raw, separator, patch = output.partition(b"\0\0")
    if separator:
        raw += b"\0"  # the first of the two ends the last row
    rows = list(_unpaired(differences(raw), rules.private))
    git_hunks = hunks.by_ids(patch)
    contents = read_both_sides(trees.git, rows)
    found = []
    for row in rows:
        old = contents.get(row.old.id, b"")
        new = contents.get(row.new.id, b"")
        found.append(_file(row, old, new, git_hunks.get((row.old.id, row.new.id), []), rules))
    return found


def require_auditable_size(found: list[Change]) -> None:
    sizes = {change.path: len(change.added_text) + len(change.removed_text) for change in found}
    if sum(sizes.values()) > MAX_DIFF:
        largest = max(sizes, key=lambda path: sizes[path])
        raise EnsembraError(
            "diff-too-large",
            f"The diff is over {MAX_DIFF:,} characters; its largest file is {largest}. "
            "Ignore generated files, or audit less at a time.",
        )


def _unpaired(rows: Iterable[Difference], private: Collection[str]) -> Iterator[Difference]:
    """Yields the rows, less the renames to a private file, which only resembles a deleted one."""
    for row in rows:
        if row.letter == "R" and row.path in private:
            yield Difference("D", row.old_path, row.old_path, row.old, _NO_FILE)
            yield Difference("A", row.path, row.path, _NO_FILE, row.new)
        else:
            yield row


def _file(row: Difference, old: bytes, new: bytes, git_hunks: list[Hunk], rules: Rules) -> FileDiff:
    status = _STATUS_BY_LETTER.get(row.letter, "modified")
    named = Change(row.path, status, row.old_path, [], [], [], tuple(_remarks_on_mode(row)))
    size = len(new or old)
    old_text = readable.as_utf8(old)
    new_text = readable.as_utf8(new)
    holds_code = is_code(row.path) or new_text.startswith(b"#!")
    why = _reason_to_keep_in(row, rules)
    if not why and any(readable.is_binary(text, holds_code) for text in (old_text, new_text)):
        why = BINARY
    attributes = rules.attributes.get(row.path, {})
    summary = None
    if not why and SYMLINK not in (row.old.mode, row.new.mode):
        summary = summarise(row.path, old_text, new_text, attributes)
    if not (why or summary or holds_code) and max(len(old), len(new)) > MAX_DATA_FILE:
        summary = summarise_small_edit(old_text, new_text)
        why = "" if summary else "too large"
    if why:
        withheld = named._replace(withheld=why)
        return FileDiff(withheld, withheld, 0, 0, size, holds_code and bool(new) and old != new)
    named = named._replace(remarks=(*named.remarks, *readable.remarks_on_encoding(old, new)))
    whole = _with_lines(named, old_text, new_text, git_hunks)
    added = sum(len(hunk.new) for hunk in whole.hunks)
    removed = sum(len(hunk.old) for hunk in whole.hunks)
    has_losses = readable.lost_characters(old_text, new_text)
    if summary is None:
        bulk = _kind_if_small(whole, Edit(old_text, new_text), attributes)
        return FileDiff(whole, whole, added, removed, size, lost_characters=has_losses, bulk=bulk)
    shown = named._replace(
        old=summary.old,
        new=summary.new,
        hunks=hunks.between(summary.old, summary.new),
        summarised=summary.kind,
    )
    examined = whole if size <= MAX_EXAMINED else _only_changed_lines(whole) or shown
    bulk = summary.kind if summary.kind in get_args(BulkKind) and not summary.stands_alone else ""
    return FileDiff(shown, examined, added, removed, size, lost_characters=has_losses, bulk=bulk)


def _kind_if_small(change: Change, edit: Edit, attributes: Mapping[str, str]) -> str:
    """Returns the kind of a small file that comes or goes whole, or that a library's edit is in."""
    if not edit.sides:
        return ""
    if change.status not in ("added", "deleted"):
        return "vendored" if is_vendored(change.path, edit, attributes) else ""
    kind = kind_of(change.path, edit, attributes) or ""
    return "" if kind == "data" and holds_instructions(change.path, edit) else kind


def _reason_to_keep_in(row: Difference, rules: Rules) -> str:
    """Returns why a file's content may reach nobody, whatever it is, or "" if it may."""
    if is_secret_file(row.path) or is_secret_file(row.old_path):
        return "it holds secrets"
    return rules.private.get(row.path) or rules.fence(row.path) or rules.fence(row.old_path)


def _with_lines(named: Change, old: bytes, new: bytes, git_hunks: list[Hunk]) -> Change:
    old_lines = readable.lines(old)
    new_lines = readable.lines(new)
    found = []
    # The bytes decide, since the byte 0xA3 and the text `\xa3` read alike.
    if old_lines != new_lines or _bare(old) != _bare(new):
        # git gives no hunks for a file that became a symlink, or that has a NUL.
        found = hunks.fitted(git_hunks, old_lines, new_lines) or hunks.between(old_lines, new_lines)
    remarks = list(named.remarks)
    if old_lines and new_lines:
        other_endings = (b"\r\n" in old) != (b"\r\n" in new)
        if other_endings or (old != new and not found and not remarks):
            remarks.append("line endings changed")
    return named._replace(old=old_lines, new=new_lines, hunks=found, remarks=tuple(remarks))


def _bare(data: bytes) -> bytes:
    """Returns the content without the differences that a remark tells of."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").removesuffix(b"\n")


def _only_changed_lines(change: Change) -> Change | None:
    """Returns the change with its unchanged lines blank, or None if the rest is still too much."""
    old = [""] * len(change.old)
    new = [""] * len(change.new)
    for hunk in change.hunks:
        old[hunk.old.start : hunk.old.stop] = change.old[hunk.old.start : hunk.old.stop]
        new[hunk.new.start : hunk.new.stop] = change.new[hunk.new.start : hunk.new.stop]
    if max(sum(map(len, old)), sum(map(len, new))) > MAX_EXAMINED:
        return None
    return change._replace(old=old, new=new)


def _remarks_on_mode(row: Difference) -> list[str]:
    old_mode = row.old.mode
    new_mode = row.new.mode
    remarks = []
    if new_mode == SYMLINK:
        remarks.append("a symbolic link")
    if old_mode == ABSENT and new_mode == EXECUTABLE:
        remarks.append("executable")
    if old_mode != new_mode and ABSENT not in (old_mode, new_mode):
        remarks.append(f"mode {old_mode} to {new_mode}")
    return remarks
