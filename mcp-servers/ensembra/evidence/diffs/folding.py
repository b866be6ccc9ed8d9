"""Puts one summary of a folder in the place of its many data, generated or vendored files."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict

from ensembra.evidence.diffs import diff_text, hunks
from ensembra.evidence.diffs.diff import FileDiff
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.summaries.summary import summarise_folder
from ensembra.pipeline.risk.file_change import Change

MANY = 12  # files of one kind
_WORTH_READING = 15_000  # bytes; so little is shown, in however many files
_EDITS_WORTH_READING = 100_000  # characters of small edits to libraries; more are an upgrade
_MOST_PATCHED = 3  # files of one library
# The folder of libraries, a host and an owner or a scope if there is one, and the library's name.
_LIBRARY = (
    r"(?i)(?:.*?/)??(?:_?vendor(?:s|ed)?|(?:third|3rd)[_-]?party|node_modules|Pods)/"
    r"(?:[\w-]+\.[a-z.]+/[^/]+/|@[^/]+/)?[^/]+/"
)


def folded(files: list[FileDiff]) -> dict[str, Change]:
    """Returns what auditors get, each under the path of the first file that it stands for."""
    folder_of = _folders(files)
    groups: dict[tuple[str, str], list[FileDiff]] = defaultdict(list)
    for file in files:
        path = file.shown.path
        groups[folder_of.get(path, path), file.bulk].append(file)
    shown = {}
    for (name, kind), members in groups.items():
        first = members[0].shown
        shown[first.path] = _summary(name, kind, members) if len(members) > 1 else first
    return shown


def _folders(files: list[FileDiff]) -> dict[str, str]:
    """Returns, for each file that has many of its kind near it, the folder that holds them."""
    bulk = [file for file in files if file.bulk]
    patches = _possible_patches([file.shown for file in bulk])
    bulk = [file for file in bulk if file.shown.path not in patches]
    counts: Counter[tuple[str, str]] = Counter()
    sizes: Counter[tuple[str, str]] = Counter()
    for file in bulk:
        for folder in folders_above(file.shown.path):
            counts[folder, file.bulk] += 1
            sizes[folder, file.bulk] += file.size
    found = {}
    for file in bulk:
        above = folders_above(file.shown.path)
        top = (above[0] if above else "", file.bulk)
        if counts[top] >= MANY and sizes[top] > _WORTH_READING:
            holding_all = [folder for folder in above if counts[folder, file.bulk] == counts[top]]
            found[file.shown.path] = f"{holding_all[-1]}/"
    return found


def _possible_patches(changes: list[Change]) -> set[str]:
    """Returns the edited files that are read, since the project may have patched them by hand."""
    edits = [change for change in changes if _is_small_edit(change)]
    changed = Counter(_library(change.path) for change in changes)
    beside_upgrades = [edit for edit in edits if changed[_library(edit.path)] <= _MOST_PATCHED]
    for chosen in (edits, beside_upgrades):
        if sum(map(diff_text.size, chosen)) <= _EDITS_WORTH_READING:
            return {edit.path for edit in chosen}
    return set()


def _library(path: str) -> str:
    match = re.match(_LIBRARY, path)
    return match[0] if match else posixpath.dirname(path)


def _is_small_edit(change: Change) -> bool:
    return change.status in ("modified", "renamed") and not change.summarised


def _summary(folder: str, kind: str, members: list[FileDiff]) -> Change:
    rows = [(file.shown.path, str(file.shown.status), file.size) for file in members]
    lines = summarise_folder(kind, folder, rows)
    return Change(folder, "modified", folder, [], lines, hunks.between([], lines), summarised=kind)
