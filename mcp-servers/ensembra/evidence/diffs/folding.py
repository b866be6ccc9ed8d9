"""Puts one summary of a folder in the place of its many summarised files."""

from __future__ import annotations

from collections import Counter, defaultdict

from ensembra.evidence.diffs import hunks
from ensembra.evidence.diffs.diff import FileDiff
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.summaries.summary import summarise_folder
from ensembra.pipeline.risk.file_change import Change

MANY = 12  # files of one kind
_BULK = ("data", "generated", "vendored")  # of a lock file or a notebook, the summary is the point


def folded(files: list[FileDiff]) -> dict[str, Change]:
    """Returns what auditors get, each under the path of the first file that it stands for."""
    folder_of = _folders(files)
    groups: dict[tuple[str, str], list[FileDiff]] = defaultdict(list)
    for file in files:
        path = file.shown.path
        groups[folder_of.get(path, path), file.shown.summarised].append(file)
    shown = {}
    for (name, kind), members in groups.items():
        first = members[0].shown
        shown[first.path] = _summary(name, kind, members) if len(members) > 1 else first
    return shown


def _folders(files: list[FileDiff]) -> dict[str, str]:
    """Returns, for each file that has many of its kind near it, the folder that holds them."""
    bulk = [file.shown for file in files if file.shown.summarised in _BULK]
    counts = Counter(
        (folder, change.summarised) for change in bulk for folder in folders_above(change.path)
    )
    found = {}
    for change in bulk:
        sizes = {name: counts[name, change.summarised] for name in folders_above(change.path)}
        most = max(sizes.values(), default=0)
        if most >= MANY:  # the deepest folder that has as many as its top folder
            found[change.path] = [name for name, size in sizes.items() if size == most][-1] + "/"
    return found


def _summary(folder: str, kind: str, members: list[FileDiff]) -> Change:
    rows = [(file.shown.path, str(file.shown.status), file.size) for file in members]
    lines = summarise_folder(kind, folder, rows)
    return Change(folder, "modified", folder, [], lines, hunks.between([], lines), summarised=kind)
