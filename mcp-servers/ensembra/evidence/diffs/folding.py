"""Puts one summary of a folder in the place of its many data, generated or vendored files."""

from __future__ import annotations

from collections import Counter, defaultdict

from ensembra.evidence.diffs import diff_text, hunks
from ensembra.evidence.diffs.diff import FileDiff
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.summaries.summary import summarise_folder
from ensembra.pipeline.risk.file_change import Change

MANY = 12  # files of one kind
_WORTH_READING = 15_000  # bytes; so little is shown, in however many files
_EDITS_WORTH_READING = 100_000  # characters of small edits to libraries; more are an upgrade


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
    edits = [file.shown for file in bulk if _is_small_edit(file.shown)]
    if sum(map(diff_text.size, edits)) <= _EDITS_WORTH_READING:  # one may be the project's patch
        bulk = [file for file in bulk if not _is_small_edit(file.shown)]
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


def _is_small_edit(change: Change) -> bool:
    return change.status in ("modified", "renamed") and not change.summarised


def _summary(folder: str, kind: str, members: list[FileDiff]) -> Change:
    rows = [(file.shown.path, str(file.shown.status), file.size) for file in members]
    lines = summarise_folder(kind, folder, rows)
    return Change(folder, "modified", folder, [], lines, hunks.between([], lines), summarised=kind)
