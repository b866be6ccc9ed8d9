"""Puts back what a run changed, and nothing that anybody else did."""

from __future__ import annotations

import os
import tempfile
import time
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError, explain
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import restore
from ensembra.evidence.writing.restore import Swap
from ensembra.features import finished_run
from ensembra.json_schema import Json
from ensembra.pipeline import result
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.files import Lock
from ensembra.store.project import Project
from ensembra.store.runs import edit_lock
from ensembra.text import counted

EDITED = "edited since"
IN_THE_WAY = "a link or a folder is in the way"
UNCOVERED = "it was ignored before the run, and may be yours"
UNPLANNED = "not in the plan, and may be yours; --all takes it too"


class Undo(NamedTuple):
    run: Run
    swaps: list[Swap]
    refused: dict[str, str]  # by path, the reason


def prepare(project: Project, name: str, unplanned_too: bool) -> Undo:
    """Changes nothing."""
    run, trees = finished_run.ended(project, name), Snapshots(project)
    first = finished_run.start_tree(run)
    last, paths, doubts = _trail(run, trees, first, unplanned_too)
    before, after = trees.entries(first, paths), trees.entries(last, paths)
    doubts.update(dict.fromkeys(finished_run.uncovered(trees, first, before), UNCOVERED))
    changes = [
        Swap(path, after[path], before[path]) for path in paths if after[path] != before[path]
    ]
    found = restore.survey(
        project.root, [change for change in changes if change.path not in doubts]
    )
    found.update({path: restore.read(project.root, path) for path in doubts})
    swaps, refused = [], {}
    for change in changes:
        now = found[change.path]
        if now == change.now and change.path not in doubts:
            swaps.append(change)
        elif now != change.wanted:
            refused[change.path] = (
                IN_THE_WAY if now == restore.OBSTACLE else doubts.get(change.path, EDITED)
            )
    return Undo(run, swaps, refused)


def _trail(
    run: Run, trees: Snapshots, tree: str, unplanned_too: bool
) -> tuple[str, list[str], dict[str, str]]:
    """The last tree that the run saw, the paths that changed during Execute, and why some may not be its work."""
    paths: set[str] = set()
    doubts: dict[str, str] = {}
    planned = {os.path.normpath(path.strip("`")) for path in (run.state.plan or {})["files"]}
    seen = [
        (v, v.facts.get("measure") or v.facts.get("stop"))
        for v in run.state.all(Stage.EXECUTE, Stage.MEASURE)
    ]
    if not any(facts for _, facts in seen):
        raise EnsembraError(
            f"Run {run.state.id} ended with no record of its edits. Use git to put them back."
        )
    for visit, facts in seen:
        if not facts:
            continue
        changed, tree = trees.changed(tree, facts["tree"]), facts["tree"]
        if (
            visit.stage is Stage.MEASURE and visit.via is not Signal.NEXT
        ):  # during an audit, or before a resume
            doubts.update(dict.fromkeys(changed, EDITED))
        elif "files" in facts:
            paths.update(changed)
        else:
            # A run may lie at Execute for days before it is cancelled, while the user works on.
            strays = [
                path
                for path in changed
                if path not in paths and os.path.normpath(path) not in planned
            ]
            doubts.update(dict.fromkeys(() if unplanned_too else strays, UNPLANNED))
            paths.update(changed)
    return tree, sorted(paths), {path: why for path, why in doubts.items() if path in paths}


def preview(undo: Undo) -> Json:
    state = undo.run.state
    files = [{"path": s.path, "action": "restore" if s.wanted else "remove"} for s in undo.swaps]
    lines = [f"Run {state.id} ({state.outcome}): {result.title(state)}"]
    if files:
        lines += [
            "Undo will keep a backup, then:",
            *finished_run.listed([f"{f['action']} {f['path']}" for f in files]),
        ]
    elif not undo.refused:
        lines.append("Nothing to undo: its files are as they were before it.")
    if files and "stop" in state.facts:
        lines.append(
            "It was cancelled in mid-edit, so this takes back every change to these files up to the cancel."
        )
    if files and any(event.get("topic") == "publish" for event in state.events):
        lines.append("Its commit stays: undo changes only the files.")
    return _told(undo, lines, undo.refused, files=files, undone=False)


def perform(undo: Undo) -> Json:
    run, project = undo.run, undo.run.project
    if not undo.swaps:
        return preview(undo)
    with Lock(project.private("aftermath.lock")):
        edit_lock.require_free(project)
        os.makedirs(project.private("undo"), exist_ok=True)
        backup = tempfile.mkdtemp(
            prefix=f"{run.state.id}-{time.strftime('%H%M%S')}-", dir=project.private("undo")
        )
        restore.apply(
            os.path.realpath(backup), [Swap(s.path, None, s.now) for s in undo.swaps if s.now]
        )
        try:
            missed = restore.apply(project.root, undo.swaps)
        except OSError as error:
            raise EnsembraError(
                f"Undo stopped part of the way: {explain(error)} The backup is in {backup}"
            ) from None
    files = [file for file in preview(undo)["files"] if file["path"] not in missed]
    line = f"Undid run {run.state.id}: {counted(len(files), 'file')} put back. Its versions are kept in {backup}"
    run.note("undo", line)
    refused = {**undo.refused, **dict.fromkeys(missed, EDITED)}
    return _told(undo, [line], refused, files=files, undone=True, backup=backup)


def _told(undo: Undo, lines: list[str], refused: dict[str, str], **fields: object) -> Json:
    if refused:
        lines = [
            *lines,
            "Left as they are:",
            *finished_run.listed([f"{path}: {why}" for path, why in refused.items()]),
        ]
    reasons = [{"path": path, "reason": why} for path, why in refused.items()]
    return {"run": undo.run.state.id, "say": "\n".join(lines), **fields, "refused": reasons}
