"""Keeps the plan and its file in step, and readies the tree for Execute."""

from __future__ import annotations

import hashlib
import os

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import measure
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import plan
from ensembra.redact import redact
from ensembra.store.files import MAX_FILE, read_text, write_atomic
from ensembra.store.runs import edit_lock

PLAN_FILE = "plan.md"


def read_plan(path: str) -> str:
    text = read_text(path)
    if not text.strip():
        raise EnsembraError(f"{path} is empty. Write the plan in it, or cancel the run.")
    if len(text) > plan.MAX_PLAN:
        raise EnsembraError(f"{path} is over {plan.MAX_PLAN:,} characters. Shorten the plan.")
    return text


def draft(run: Run, cancel: Cancel) -> Json:
    """Puts the plan in its file, and notes the state of the code that it was made for."""
    state, visit = run.state, run.state.visit.index
    text, by = (
        (plan.render(state), "team") if plan.draft(state) else (state.options["plan"], "user")
    )
    paths = dict.fromkeys([*plan.parse(text)["files"], *state.facts["gather"]["files"][:5]])
    stamps = {path: _stamp(run, path) for path in paths}
    _set(run, text, by, visit, stamps)
    return {}


def _stamp(run: Run, path: str) -> str:
    full = os.path.realpath(os.path.join(run.project.root, path.replace("\0", "")))
    if not (full.startswith(run.project.root + os.sep) and os.path.isfile(full)):
        return ""
    with open(full, "rb") as file:
        return hashlib.sha256(file.read(MAX_FILE)).hexdigest()[:12]


def _set(run: Run, text: str, by: str, visit: int, stamps: Json) -> None:
    text = redact(text)
    write_atomic(run.journal.file(PLAN_FILE), text)
    run.record("planned", visit, plan={**plan.parse(text), "by": by, "stamps": stamps})


def take_edits(run: Run) -> None:
    """The user may change the plan's file at any time until the audit."""
    current, path = run.state.plan, run.journal.file(PLAN_FILE)
    if current and os.path.exists(path):
        text = redact(read_plan(path))
        if text.split() != current["text"].split():
            run.record("planned", plan={**current, **plan.parse(text), "by": "user"})


def amend(run: Run, words: str) -> None:
    take_edits(run)
    if run.state.plan is None:
        raise EnsembraError("There is no plan to revise yet. Wait for it, or cancel the run.")
    _set(
        run,
        plan.amended(run.state.plan["text"], words),
        "user",
        run.state.visit.index,
        run.state.plan["stamps"],
    )


def prepare(run: Run, cancel: Cancel) -> Json:
    edit_lock.take(run.project, run.state.id)
    take_edits(run)
    stamps = (run.state.plan or {})["stamps"]
    moved = [path for path, stamp in stamps.items() if _stamp(run, path) != stamp]
    return {**measure.before_execute(run, cancel), "moved": moved}


def measure_against_plan(run: Run, cancel: Cancel) -> Json:
    take_edits(run)
    return measure.measure(run, cancel)
