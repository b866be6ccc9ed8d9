"""What the user, and whoever edits, can tell a run."""

from __future__ import annotations

from typing import TypedDict

from ensembra.conductor import aside
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import parallel, plan_file
from ensembra.errors import EnsembraError, unknown
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import surroundings
from ensembra.pipeline import flow, result
from ensembra.pipeline.audit import findings, stages
from ensembra.pipeline.model.facts import TreeFacts
from ensembra.pipeline.model.records import RaisedDispute
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask, end, move
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.runs import edit_lock

NEED_WORDS = ("revise", "answer", "supply", "edit", "command")
_DRAFTING_ANEW = ("revise", "redo", "replan")


class Objection(TypedDict):
    """A dispute as whoever edits raises it."""

    finding: str  # the finding's id
    reason: str


def decide(run: Run, choice: str, note: str, key: str | None = None) -> None:
    """Answers the open question. `cancel`, `aside`, `overrule` and `revise` need none.

    With `key`, the choice is for that question only, and is dropped if another is open by now.
    """
    question = run.state.question
    choice = choice.strip().lower()
    if key and not (question and question.key == key):
        return
    if choice in NEED_WORDS and not note.strip():
        raise EnsembraError("note-needed", f"{choice} needs words. Put them in the note.")
    if choice == "aside":
        aside.set_aside(run)
        return
    if choice == "cancel":
        aside.take_up_to_cancel(run)
    else:
        _take_up(run)
    if choice == "cancel" and run.state.last(Stage.EXECUTE) and not run.state.ending:
        parallel.join(run, apply=False)
        _record_where_edits_ended(run)
    if question and choice in question.choices:
        if choice in _DRAFTING_ANEW:
            plan_file.send_back(run)
        run.record({"kind": "decided", "key": question.key, "choice": choice, "note": note})
    elif choice == "cancel":
        _cancel(run, note)
    elif choice == "overrule":
        _overrule(run, note)
    elif choice == "revise":
        _revise(run, note)
    elif question:
        raise unknown("choice", choice, question.choices)
    else:
        raise EnsembraError(
            "no-open-question",
            f"Run {run.state.id} is not asking anything. You can cancel it, or revise its plan.",
        )


def decide_unattended(run: Run, question: Ask) -> None:
    """Gives a question its own answer for nobody being there, unless another is open by now."""
    if run.state.question != question:
        return
    _take_up(run)
    choice = question.unattended
    run.record(
        {"kind": "decided", "key": question.key, "choice": choice, "note": "", "unattended": True}
    )


def _cancel(run: Run, note: str) -> None:
    state = run.state
    if state.stage is Stage.DONE and not (flow.resumption(state) or flow.overruling(state, "")):
        raise EnsembraError("run-ended", f"Run {state.id} has already ended ({state.outcome}).")
    run.move(end(Signal.CANCELLED, note or "The user cancelled the run."))


def _overrule(run: Run, why: str) -> None:
    step = flow.overruling(run.state, why)
    if step is None:
        raise EnsembraError(
            "not-halted", f"Run {run.state.id} is not halted, so there is nothing to overrule."
        )
    edit_lock.take(run.project, run.state.id)
    run.move(step)


def _revise(run: Run, words: str) -> None:
    state = run.state
    if state.stage not in (Stage.READY, Stage.EXECUTE) and state.outcome != Signal.PLANNED:
        raise EnsembraError(
            "plan-not-open", "The plan can be revised once it is written, and until Execute ends."
        )
    plan_file.amend(run, words)


def _record_where_edits_ended(run: Run) -> None:
    """Notes the tree of edits that were never measured, so that undo spares what comes later."""
    visit = run.state.visit
    is_known = "measure" in visit.facts or "stop" in visit.facts
    if visit.stage not in (Stage.EXECUTE, Stage.MEASURE) or is_known:
        return
    from ensembra.conductor.measure import executed_change  # here, since it loads all the checks

    try:
        facts: TreeFacts = {"tree": executed_change.edited_tree(run)}
        run.record({"kind": "worked", "name": "stop", "facts": facts})
        if visit.stage is Stage.EXECUTE:
            _record_surroundings(run)
    except (EnsembraError, OSError) as error:  # a cancel must work even when git does not
        run.note("stop", f"The edits so far could not be recorded for undo: {error}")


def _record_surroundings(run: Run) -> None:
    surroundings.record(run.project, run.state.id, run.state.facts["prepare"]["tree"], "after")


def _take_up(run: Run) -> None:
    if run.state.aside:
        edit_lock.take(run.project, run.state.id)
        aside.take_up(run)


def resume(run: Run) -> None:
    _take_up(run)
    step = flow.resumption(run.state)
    if step:
        if run.state.mode.edits:
            edit_lock.take(run.project, run.state.id)
        run.move(step)


def is_untouched(run: Run) -> bool:
    """Returns whether the project is known to be as this Execute found it."""
    from ensembra.conductor.measure import executed_change

    if run.state.options.get("parallel"):  # workers edit elsewhere
        return False
    return Snapshots(run.project).snapshot() == executed_change.last_seen(run.state)


def hand_in(run: Run, edit: str, objections: list[Objection]) -> None:
    """Ends the Execute step of that id, with any disputes of the findings that it was to fix."""
    state = run.state
    if state.aside:
        raise EnsembraError(
            "not-at-execute", f"Run {state.id} is set aside. Resume it before you hand edits in."
        )
    if state.stage is not Stage.EXECUTE:
        raise EnsembraError(
            "not-at-execute",
            f"Run {state.id} is at {state.stage.value}, not at Execute. Advance it without "
            "`executed`.",
        )
    if edit != stages.edit_id(state):
        raise EnsembraError(
            "wrong-execute-id",
            f"The open Execute step is {stages.edit_id(state)!r}. Finish that one, then give its "
            f"id.",
        )
    disputes = {objection["finding"]: _dispute(state, objection) for objection in objections}
    plan_file.take_edits(run)
    if state.options.get("parallel") and parallel.join(run, apply=True):
        return
    if "milestone" in state.options and edit == "e1" and is_untouched(run):
        _take_over_last_change(run)
    _record_surroundings(run)
    run.move(move(Signal.NEXT, {"disputes": list(disputes.values())}))


def _take_over_last_change(run: Run) -> None:
    """Has a milestone that needed no edit audited on the change of the one before it.

    Its steps may only verify, or have been done early. An empty diff would end the plan there.
    """
    start = run.state.facts["prepare"]
    trees = Snapshots(run.project)
    for last in result.amended(run.state)[-1:]:
        paths = trees.changed(last["before"], last["after"])
        tree = trees.store_edited(start["tree"], trees.entries(last["before"], paths))
        run.record({"kind": "taken_up", "prepare": {**start, "tree": tree}})


def _dispute(state: State, objection: Objection) -> RaisedDispute:
    sent_back = map(findings.as_finding, state.visit.detail.get("blockers", ()))
    disputable = {finding["id"]: finding for finding in sent_back if finding}
    name = objection["finding"]
    if name not in disputable:
        choices = ", ".join(disputable) or "none"
        raise EnsembraError(
            "not-disputable", f"{name[:20]!r} cannot be disputed. Findings that can: {choices}."
        )
    if not objection["reason"].strip():
        raise EnsembraError(
            "dispute-without-reason",
            f"The dispute of {name} has no reason. Say why the finding is wrong.",
        )
    return {**disputable[name], "reason": objection["reason"]}
