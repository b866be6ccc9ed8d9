"""Decides whether a changed file is summarised, and makes the summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from ensembra.evidence.summaries import bulk, kinds, locks, notebooks
from ensembra.evidence.summaries.edits import SMALL_CHANGE, Edit
from ensembra.text import capped, counted, one_line

_MOST_FILES_NAMED = 10
_MOST_FOLDERS_NAMED = 20


class Summary(NamedTuple):
    """The lines to diff and to show in place of a file's content. Findings may quote them."""

    kind: Literal["lock file", "notebook", "data", "generated", "vendored"]
    old: list[str]  # may be empty, and then `new` says what changed
    new: list[str]
    stands_alone: bool = False  # it shows what the summary of a whole folder would lose


def summarise(
    path: str, old: bytes, new: bytes, attributes: Mapping[str, str] = MappingProxyType({})
) -> Summary | None:
    """Returns the summary of a file's change, or None if the file is to be read as it is.

    A side on which the file does not exist is empty. `attributes` holds git's `linguist-generated`
    and `linguist-vendored` as they were before the change.
    """
    edit = Edit(old, new)
    if edit.old == edit.new or "\0" in edit.old or "\0" in edit.new:
        return None
    lock_format = locks.format_of(path)
    if lock_format:
        lines = locks.describe(lock_format, edit)
        return Summary("lock file", [], lines) if lines else None
    if locks.has_no_reader(path) and not edit.is_small():
        return Summary("lock file", [], locks.describe_without_reader(edit))
    if path.lower().endswith(".ipynb"):
        sides = notebooks.both_sides(edit)
        return Summary("notebook", *sides) if sides else None
    kind = kinds.kind_of(path, edit, attributes)
    if kind is None:
        return None
    lines = bulk.describe(kind, path, edit)
    if not lines:
        return None
    return Summary(kind, [], lines, kind == "data" and bulk.holds_instructions(path, edit))


def summarise_small_edit(old: bytes, new: bytes) -> Summary | None:
    """Returns every changed line of a file that is too large to diff, or None if they are many."""
    edit = Edit(old, new)
    if edit.old == edit.new or not edit.is_small():
        return None
    lines = [*bulk.sizes(edit), *edit.samples(SMALL_CHANGE)]
    return Summary("data", [], lines, stands_alone=True)


def summarise_folder(kind: str, folder: str, files: list[tuple[str, str, int]]) -> list[str]:
    """Returns a few lines for many files of one kind, each given as its path, status and size."""
    prefix = folder.rstrip("/") + "/" if folder else ""
    statuses = Counter(status for _, status, _ in files)
    tally = ", ".join(f"{count:,} {status}" for status, count in sorted(statuses.items()))
    total = counted(sum(size for _, _, size in files), "byte")
    lines = [f"{counted(len(files), 'file')} ({kind}) in {prefix or './'}: {tally}; {total}"]
    folders = Counter(_subfolder(path.removeprefix(prefix)) for path, _, _ in files)
    rows = [f"{prefix}{name}/: {counted(n, 'file')}" for name, n in folders.most_common() if name]
    lines += capped(rows, _MOST_FOLDERS_NAMED, " folders")
    largest_first = sorted(files, key=lambda file: (-file[2], file[0]))
    rows = [f"{path}: {status}, {counted(size, 'byte')}" for path, status, size in largest_first]
    lines += capped(rows, _MOST_FILES_NAMED, " files")
    return [one_line(line) for line in lines]


def _subfolder(path: str) -> str:
    """Returns the first folders of a path, enough to name a library such as `host/owner/name`."""
    return "/".join(path.split("/")[:-1][:3])
