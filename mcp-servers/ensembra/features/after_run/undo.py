"""Puts back what a run changed, and nothing that anybody else did."""

from __future__ import annotations

import os
import stat
import tempfile
import time
from collections.abc import Iterable
from functools import reduce
from typing import Literal, NamedTuple, TypedDict

from ensembra.conductor.jobs.housekeeping import UNDO_BACKUPS
from ensembra.errors import EnsembraError, explain
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import restore, surroundings
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.evidence.writing.restore import Swap
from ensembra.evidence.writing.surroundings import Surroundings
from ensembra.features.after_run import finished_run, ignored_files, permissions
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.features.after_run.ignored_files import IgnoredChange
from ensembra.features.after_run.options import UndoOptions
from ensembra.features.after_run.trail import EDITED, UNPLANNED, Trail, follow
from ensembra.pipeline.risk.path_roles import is_built, is_cache, is_log
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.text import counted

# Why a file is left as it is.
IN_THE_WAY = "a link or a folder is in the way"
UNCOVERED = "it was ignored before the run, and may be yours"

_STILL_STAGED = (
    "These were staged during the run and stay staged, so the next commit would take them. "
    "`git reset -- PATH` unstages one:"
)


class Undo(NamedTuple):
    """What an undo would do."""

    finished: FinishedRun
    swaps: list[Swap]
    refused: dict[str, str]  # by path, the reason
    permissions: dict[str, int]  # those that files get back, and folders that are made again
    folders: dict[str, int]  # those that folders which are still there get back
    staged: list[str]  # what the run left staged; undo does not change the index
    ignored: list[IgnoredChange]  # there is no copy of these, so they stay as they are
    amended: list[FinishedRun]  # the earlier runs that it goes on from
    is_whole: bool  # whether those are undone too

    @property
    def is_empty(self) -> bool:
        return not (self.swaps or self.folders)

    @property
    def has_losses(self) -> bool:
        """Returns whether an ignored file that no build makes again cannot be brought back."""
        lost = [row["path"] for row in self.ignored if row["change"] != "added"]
        return any(not (is_built(path) or is_cache(path) or is_log(path)) for path in lost)


class FileAction(TypedDict):
    path: str
    action: Literal["restore", "remove"]


class Refusal(TypedDict):
    path: str
    reason: str


class Report(TypedDict, total=False):
    """What `--json` prints. There is a `backup` once it is undone."""

    run: str
    say: str
    files: list[FileAction]
    undone: bool
    backup: str
    refused: list[Refusal]
    ignored: list[IgnoredChange]
    staged: list[str]


class _Edits(NamedTuple):
    """What one or more runs did to the files."""

    swaps: dict[str, Swap]  # by path, the way back
    doubts: dict[str, str]
    trail: Trail  # the last run's


def _edits(finished: FinishedRun, unplanned_too: bool) -> _Edits:
    trees = Snapshots(finished.run.project)
    trail = follow(finished, trees, unplanned_too)
    before = trees.entries(finished.found, trail.paths)
    after = trees.entries(trail.last_tree, trail.paths)
    uncovered = ignored_files.uncovered(finished.run, finished.found, before)
    swaps = {
        path: Swap(path, now=after[path], wanted=before[path])
        for path in trail.paths
        if after[path] != before[path]
    }
    run = finished.run
    ignored = surroundings.ignored_ways_back(run.project, run.state.id)
    doubts = {**trail.doubts, **dict.fromkeys(uncovered.difference(ignored), UNCOVERED)}
    if not unplanned_too:
        doubts.update(dict.fromkeys(ignored_files.in_doubt(run, ignored.values()), UNPLANNED))
    return _Edits({**swaps, **ignored}, doubts, trail)


def _joined(earlier: _Edits, later: _Edits) -> _Edits:
    """Returns two runs' edits as one. What was edited between them stays, or is in doubt."""
    swaps = {**earlier.swaps, **later.swaps}
    doubts = {**earlier.doubts, **later.doubts}
    for path in earlier.swaps.keys() & later.swaps.keys():
        first = earlier.swaps[path]
        last = later.swaps[path]
        try:
            swaps[path] = last._replace(wanted=merged(first.now, last.wanted, first.wanted))
        except Conflict:
            doubts[path] = EDITED
    return _Edits(swaps, doubts, later.trail)


def prepare(project: Project, options: UndoOptions) -> Undo:
    """Returns what undoing the run would do, and changes nothing."""
    finished = finished_run.load(project, options.run)
    amended = finished_run.amended(finished)
    runs = [*amended, finished] if options.whole else [finished]
    if len(runs) > 1 and finished.run.state.fate_of_edits == "undone":
        runs.pop()
    unplanned_too = options.unplanned_too
    edits = reduce(_joined, [_edits(each, unplanned_too) for each in runs])
    doubts = edits.doubts
    changes = [swap for _, swap in sorted(edits.swaps.items()) if swap.now != swap.wanted]
    on_disk = restore.survey(project.root, [each for each in changes if each.path not in doubts])
    on_disk.update({path: restore.read(project.root, path) for path in doubts})
    swaps = []
    refused = {}
    for change in changes:
        found = on_disk[change.path]
        if found == change.now and change.path not in doubts:
            swaps.append(change)
        elif found == restore.OBSTACLE:
            refused[change.path] = IN_THE_WAY
        elif found != change.wanted:
            refused[change.path] = doubts.get(change.path, EDITED)
    recorded = {*edits.trail.paths, *edits.swaps}
    ignored = [row for each in runs for row in ignored_files.changes(each.run, recorded)]
    staged = surroundings.left_staged(project, [each.result.run for each in runs])
    undo = Undo(finished, swaps, refused, {}, {}, staged, ignored, amended, options.whole)
    first = surroundings.load(project, runs[0].result.run)
    last = surroundings.load(project, runs[-1].result.run)
    if first is None or last is None:
        return undo
    only_modes = permissions.sole_changes(runs[-1], last, edits.trail, unplanned_too)
    swaps += [swap for swap in only_modes if swap.path not in edits.swaps]
    around = Surroundings(first.before, last.after)
    return undo._replace(
        permissions=permissions.of_files(project.root, around, swaps),
        folders=permissions.of_folders(runs[-1], around, unplanned_too),
    )


def preview(undo: Undo) -> Report:
    return {
        "run": undo.finished.result.run,
        "say": "\n".join([intentions(undo), *_what_stays(undo, undo.refused)]),
        "files": _actions(undo.swaps, undo.folders),
        "undone": False,
        "refused": _refusals(undo.refused),
        "ignored": undo.ignored,
        "staged": undo.staged,
    }


def intentions(undo: Undo) -> str:
    """Returns the text of the preview, without the files that will be left as they are."""
    run, result = undo.finished
    lines = [f"Run {result.run} ({result.outcome.value}): {result.title}"]
    if undo.is_empty:
        if not (undo.refused or undo.ignored):
            lines.append("Nothing to undo: its files are as they were before it.")
        return "\n".join(lines)
    rows = [f"{file['action']} {file['path']}" for file in _actions(undo.swaps, undo.folders)]
    lines += ["Undo will keep a backup, then:", *finished_run.listed(rows)]
    if undo.amended:
        earlier = counted(len(undo.amended), "earlier run")
        lines.append(
            f"This takes back {earlier} too."
            if undo.is_whole
            else f"It goes on from {earlier}, whose work stays. --whole takes that back too."
        )
    if "stop" in run.state.facts:
        lines.append(
            "It was cancelled in mid-edit, so this takes back every change to these files up to "
            "the cancel."
        )
    if undo.finished.has_a_commit:
        lines.append("Its commit stays: undo changes only the files.")
    return "\n".join(lines)


def perform(undo: Undo) -> Report:
    """Backs up the run's versions, and puts back each file that is still as it was previewed."""
    run = undo.finished.run
    with finished_run.one_at_a_time(run.project):
        edit_lock.require_free(run.project)
        backup = _back_up(undo)
        try:
            # A folder that is read-only, before or after, must let its files be put back.
            permissions.set_on_folders(run.project.root, undo.folders, added=stat.S_IRWXU)
            missed = restore.apply(run.project.root, undo.swaps, undo.permissions)
            permissions.set_on_folders(run.project.root, undo.folders)
        except OSError as error:
            raise EnsembraError(
                "undo-incomplete",
                f"Undo stopped part of the way: {explain(error)} The backup is in {backup}",
            ) from None
    put_back = [swap for swap in undo.swaps if swap.path not in missed]
    line = (
        f"Undid run {run.state.id}: {counted(len(put_back), 'file')} put back. "
        f"Its versions are kept in {backup}"
    )
    run.note("undo", line)
    if undo.is_whole:
        for each in undo.amended:
            each.run.note("undo", line)
    refused = {**undo.refused, **dict.fromkeys(missed, EDITED)}
    return {
        "run": run.state.id,
        "say": "\n".join([line, *_what_stays(undo, refused)]),
        "files": _actions(put_back, undo.folders),
        "undone": True,
        "backup": backup,
        "refused": _refusals(refused),
        "ignored": undo.ignored,
        "staged": undo.staged,
    }


def _back_up(undo: Undo) -> str:
    """Writes the run's versions into a new folder of the user's own, and returns that."""
    run = undo.finished.run
    backups = run.project.private(UNDO_BACKUPS)
    os.makedirs(backups, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{run.state.id}-{time.strftime('%H%M%S')}-", dir=backups)
    copies = [Swap(swap.path, now=None, wanted=swap.now) for swap in undo.swaps if swap.now]
    restore.apply(os.path.realpath(folder), copies)
    return folder


def _actions(swaps: list[Swap], folders: Iterable[str]) -> list[FileAction]:
    actions: list[FileAction] = [
        {"path": swap.path, "action": "restore" if swap.wanted else "remove"} for swap in swaps
    ]
    return actions + [{"path": f"{folder}/", "action": "restore"} for folder in folders]


def _refusals(refused: dict[str, str]) -> list[Refusal]:
    return [{"path": path, "reason": why} for path, why in refused.items()]


def _what_stays(undo: Undo, refused: dict[str, str]) -> list[str]:
    """Returns the lines that name all that the undo does not take back."""
    lists = {
        "Left as they are:": [f"{path}: {why}" for path, why in refused.items()],
        "Undo cannot put these back, since it has no copy of them:": [
            f"{row['path']}: {row['change']}" for row in undo.ignored
        ],
        _STILL_STAGED: undo.staged,
    }
    lines = []
    for heading, rows in lists.items():
        if rows:
            lines += [heading, *finished_run.listed(rows)]
    return lines
