"""Puts back what a run changed, and nothing that anybody else did."""

from __future__ import annotations

import os
import tempfile
import time
from typing import Literal, NamedTuple, TypedDict

from ensembra.errors import EnsembraError, explain
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.restore import Swap
from ensembra.features.after_run import finished_run
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.text import counted

# Why a file is left as it is.
EDITED = "edited since"
IN_THE_WAY = "a link or a folder is in the way"
UNCOVERED = "it was ignored before the run, and may be yours"
UNPLANNED = "not in the plan, and may be yours; --all takes it too"


class Undo(NamedTuple):
    """What an undo would do."""

    finished: FinishedRun
    swaps: list[Swap]
    refused: dict[str, str]  # by path, the reason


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


class _Trail(NamedTuple):
    """What changed while a run was editing."""

    last_tree: Tree
    paths: list[str]
    doubts: dict[str, str]  # by path, why the change may not be the run's work


def prepare(project: Project, name: str, unplanned_too: bool) -> Undo:
    """Returns what undoing the run would do, and changes nothing."""
    finished = finished_run.load(project, name)
    trees = Snapshots(project)
    trail = _trail(finished, trees, unplanned_too)
    before = trees.entries(finished.start, trail.paths)
    after = trees.entries(trail.last_tree, trail.paths)
    uncovered = finished_run.uncovered(trees, finished.start, before)
    doubts = {**trail.doubts, **dict.fromkeys(uncovered, UNCOVERED)}
    changed = [path for path in trail.paths if after[path] != before[path]]
    changes = [Swap(path, now=after[path], wanted=before[path]) for path in changed]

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
    return Undo(finished, swaps, refused)


def _trail(finished: FinishedRun, trees: Snapshots, unplanned_too: bool) -> _Trail:
    """Returns what changed between each snapshot of the run and the next."""
    state = finished.run.state
    visits = state.all(Stage.EXECUTE, Stage.MEASURE)
    seen = [visit for visit in visits if "measure" in visit.facts or "stop" in visit.facts]
    if not seen:
        raise EnsembraError(
            "edits-not-recorded",
            f"Run {state.id} ended with no record of its edits. Use git to put them back.",
        )
    planned = {os.path.normpath(path.strip("`")) for path in state.require_plan()["files"]}
    paths: set[str] = set()
    doubts: dict[str, str] = {}
    tree = finished.start
    for visit in seen:
        was_measured = "measure" in visit.facts
        previous = tree
        tree = visit.facts["measure"]["tree"] if was_measured else visit.facts["stop"]["tree"]
        changed = trees.changed(previous, tree)
        if visit.stage is Stage.MEASURE and visit.via is not Signal.NEXT:
            # These changed during an audit or before a resume, when the run was not editing.
            doubts.update(dict.fromkeys(changed, EDITED))
            continue
        if not was_measured and not unplanned_too:
            # A run may lie at Execute for days before it is cancelled, while the user works on.
            for path in changed:
                if path not in paths and os.path.normpath(path) not in planned:
                    doubts[path] = UNPLANNED
        paths.update(changed)
    return _Trail(tree, sorted(paths), {path: why for path, why in doubts.items() if path in paths})


def preview(undo: Undo) -> Report:
    return {
        "run": undo.finished.result.run,
        "say": "\n".join([intentions(undo), *_refusal_lines(undo.refused)]),
        "files": _actions(undo.swaps),
        "undone": False,
        "refused": _refusals(undo.refused),
    }


def intentions(undo: Undo) -> str:
    """Returns the text of the preview, without the files that will be left as they are."""
    run, result = undo.finished
    lines = [f"Run {result.run} ({result.outcome.value}): {result.title}"]
    if not undo.swaps:
        if not undo.refused:
            lines.append("Nothing to undo: its files are as they were before it.")
        return "\n".join(lines)
    rows = [f"{file['action']} {file['path']}" for file in _actions(undo.swaps)]
    lines += ["Undo will keep a backup, then:", *finished_run.listed(rows)]
    if "stop" in run.state.facts:
        lines.append(
            "It was cancelled in mid-edit, so this takes back every change to these files up to "
            "the cancel."
        )
    if any(event["kind"] == "noted" and event["topic"] == "publish" for event in run.state.events):
        lines.append("Its commit stays: undo changes only the files.")
    return "\n".join(lines)


def perform(undo: Undo) -> Report:
    """Backs up the run's versions, and puts back each file that is still as it was previewed."""
    run = undo.finished.run
    with finished_run.one_at_a_time(run.project):
        edit_lock.require_free(run.project)
        backup = _back_up(undo)
        try:
            missed = restore.apply(run.project.root, undo.swaps)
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
    refused = {**undo.refused, **dict.fromkeys(missed, EDITED)}
    return {
        "run": run.state.id,
        "say": "\n".join([line, *_refusal_lines(refused)]),
        "files": _actions(put_back),
        "undone": True,
        "backup": backup,
        "refused": _refusals(refused),
    }


def _back_up(undo: Undo) -> str:
    """Writes the run's versions into a new folder of the user's own, and returns that."""
    run = undo.finished.run
    backups = run.project.private("undo")
    os.makedirs(backups, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{run.state.id}-{time.strftime('%H%M%S')}-", dir=backups)
    copies = [Swap(swap.path, now=None, wanted=swap.now) for swap in undo.swaps if swap.now]
    restore.apply(os.path.realpath(folder), copies)
    return folder


def _actions(swaps: list[Swap]) -> list[FileAction]:
    return [{"path": swap.path, "action": "restore" if swap.wanted else "remove"} for swap in swaps]


def _refusals(refused: dict[str, str]) -> list[Refusal]:
    return [{"path": path, "reason": why} for path, why in refused.items()]


def _refusal_lines(refused: dict[str, str]) -> list[str]:
    if not refused:
        return []
    rows = [f"{path}: {why}" for path, why in refused.items()]
    return ["Left as they are:", *finished_run.listed(rows)]
