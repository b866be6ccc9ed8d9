"""Keeps the plan and its file in step, and readies the tree for Execute."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Literal

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.diffs.ignored import Ignored
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import surroundings
from ensembra.pipeline import result
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model.facts import DraftFacts, PrepareFacts, Tree
from ensembra.pipeline.model.records import WrittenPlan
from ensembra.pipeline.risk import rules
from ensembra.redact import redact
from ensembra.store.files import MAX_FILE, read_text, write_atomic
from ensembra.store.runs import edit_lock
from ensembra.store.runs.journal import recent_states

PLAN_FILE = "plan.md"
_LIKELY_FILES_TO_WATCH = 5
_RUNS_SEARCHED = 20  # older ones may have lost their snapshots


def read_plan(path: str) -> str:
    text = read_text(path)
    if not text.strip():
        raise EnsembraError(
            "empty-plan", f"{path} is empty. Write the plan in it, or cancel the run."
        )
    if len(text) > plan.MAX_PLAN:
        raise EnsembraError(
            "plan-too-long", f"{path} is over {plan.MAX_PLAN:,} characters. Shorten the plan."
        )
    return text


def write_draft(run: Run, cancel: Cancel) -> DraftFacts:
    """Puts the plan in its file, and notes the state of the code that it was made for."""
    state = run.state
    visit = state.visit.index
    is_the_teams = bool(plan.draft(state))
    text = plan.render(state) if is_the_teams else state.options["plan"]
    likely = state.facts["gather"]["files"][:_LIKELY_FILES_TO_WATCH]
    stamps = {path: _stamp(run, path) for path in plan.for_run(state, text)["files"] + likely}
    _keep_edited_file(run, text)
    _set_plan(run, text, "team" if is_the_teams else "user", stamps, visit)
    return {}


def _keep_edited_file(run: Run, new_text: str) -> None:
    """Copies the plan's file before a draft replaces it, unless it is as the team wrote it."""
    path = run.journal.file(PLAN_FILE)
    if not os.path.isfile(path):
        return
    plans = [event["plan"] for event in run.state.events if event["kind"] == "planned"]
    drafts = [written["text"] for written in plans if written["by"] == "team"]
    with suppress(EnsembraError):  # what cannot be read as text is certainly the user's
        if read_text(path) in ("", new_text, *drafts):
            return
    copies = (run.journal.file(f"plan-edited-{number}.md") for number in count(1))
    copy = next(name for name in copies if not os.path.exists(name))
    shutil.copyfile(path, copy)
    run.note("reports", f"Your version of the plan is kept in {run.project.relative(copy)}")


def _stamp(run: Run, path: str) -> str:
    """Returns a hash of the project's file, or nothing if the path leads to none."""
    full = os.path.realpath(os.path.join(run.project.root, path.replace("\0", "")))
    if not (full.startswith(run.project.root + os.sep) and os.path.isfile(full)):
        return ""
    with open(full, "rb") as file:
        return hashlib.sha256(file.read(MAX_FILE)).hexdigest()[:12]


def _set_plan(
    run: Run, text: str, by: Literal["team", "user"], stamps: dict[str, str], visit: int
) -> None:
    text = redact(text)
    write_atomic(run.journal.file(PLAN_FILE), text)
    written: WrittenPlan = {**plan.for_run(run.state, text), "by": by, "stamps": stamps}
    run.record({"kind": "planned", "plan": written}, visit)


def take_edits(run: Run) -> None:
    """Makes the plan's file the plan, if the user has changed it. They may until the audit."""
    current = run.state.plan
    path = run.journal.file(PLAN_FILE)
    if current and os.path.exists(path):
        text = redact(read_plan(path))
        if text.split() != current["text"].split():
            edited: WrittenPlan = {
                **plan.for_run(run.state, text),
                "by": "user",
                "stamps": current["stamps"],
            }
            run.record({"kind": "planned", "plan": edited})


def send_back(run: Run) -> None:
    """Makes the user's edits part of the plan that is to be drafted anew. It may be emptied."""
    path = run.journal.file(PLAN_FILE)
    if os.path.exists(path) and read_text(path).strip():
        take_edits(run)


def amend(run: Run, words: str) -> None:
    take_edits(run)
    current = run.state.plan
    if current is None:
        raise EnsembraError(
            "plan-not-open", "There is no plan to revise yet. Wait for it, or cancel the run."
        )
    text = plan.amended(current["text"], words)
    _set_plan(run, text, "user", current["stamps"], run.state.visit.index)


def prepare(run: Run, cancel: Cancel) -> PrepareFacts:
    """Takes the tree for this run, and records what its change will be measured against."""
    from ensembra.conductor.measure import executed_change  # here, since it loads all the checks

    edit_lock.take(run.project, run.state.id)
    take_edits(run)
    root = run.project.root
    current = run.state.require_plan()
    moved = [path for path, stamp in current["stamps"].items() if _stamp(run, path) != stamp]
    baseline = executed_change.refresh_baseline(run, cancel)
    unkept = run.journal.get(baseline["unkept"])
    surroundings.record(run.project, run.state.id, baseline["tree"], "before", unkept)
    return {
        **baseline,
        "tree": with_audited_files(run, baseline["tree"]),
        "found": baseline["tree"],
        "tangled": [],
        "head": History(root).commit(),
        "ignored": run.journal.put(Ignored(root, Snapshots(run.project)).record()),
        "signals": rules.in_plan(current["text"]),
        "moved": moved,
    }


def with_audited_files(run: Run, tree: str) -> str:
    """Returns the tree with the files of an amended run as they last passed an audit.

    Both runs are published together, so whatever has happened to those files since is audited now.
    """
    snapshots = Snapshots(run.project)
    for found, stopped in _cancelled_edits(run):
        paths = snapshots.changed(found, stopped)
        tree = snapshots.store_edited(tree, snapshots.entries(found, paths))
    for earlier in result.amended(run.state):
        paths = snapshots.changed(earlier["before"], earlier["after"])
        audited = earlier["after"] if earlier["has_passed"] else earlier["before"]
        tree = snapshots.store_edited(tree, snapshots.entries(audited, paths))
    return tree


def _cancelled_edits(run: Run) -> Iterator[tuple[Tree, Tree]]:
    """Yields the trees around edits that a cancel left unmeasured, the newest first.

    They are those of the amended run, and of other tries at going on from it.
    """
    if "earlier" not in run.state.options:
        return
    amended = run.state.options["earlier"]["run"]
    for state in recent_states(run.project, _RUNS_SEARCHED):
        is_another_try = "earlier" in state.options and state.options["earlier"]["run"] == amended
        has_left_edits = "stop" in state.facts and state.fate_of_edits != "undone"
        if has_left_edits and (state.id == amended or is_another_try):
            yield result.as_found(state.facts["prepare"]), state.facts["stop"]["tree"]
