"""What the user and the executor can tell a run."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import plan_file
from ensembra.errors import EnsembraError, unknown
from ensembra.evidence.repo.snapshots import Trees
from ensembra.json_schema import Json
from ensembra.pipeline import flow
from ensembra.pipeline.audit import stages
from ensembra.pipeline.model.steps import move
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.store.runs import edit_lock

NEED_WORDS = ("revise", "answer")


def decide(run: Run, choice: str, note: str, key: str | None = None) -> None:
    """Answers the open question. `cancel`, `overrule` and `revise` also work when none is open.

    With `key`, the choice is for that question only, and is dropped if another is open by now.
    """
    state, choice = run.state, choice.strip().lower()
    question = state.question
    if key and not (question and question.key == key):
        return
    if choice in NEED_WORDS and not note.strip():
        raise EnsembraError(f"{choice} needs words. Put them in the note.")
    if choice == "cancel" and state.last(Stage.EXECUTE):
        _keep_edits(run)
    if question and choice in question.choices:
        run.record("decided", key=question.key, choice=choice, note=note)
    elif choice == "cancel":
        if state.stage is Stage.DONE:
            raise EnsembraError(f"Run {state.id} has already ended ({state.outcome}).")
        run.move(move(Signal.CANCELLED, reason=note or "The user cancelled the run."))
    elif choice == "overrule":
        step = flow.overruling(state, note)
        if step is None:
            raise EnsembraError(f"Run {state.id} is not halted, so there is nothing to overrule.")
        edit_lock.take(run.project, state.id)
        run.move(step)
    elif choice == "revise":
        if state.stage not in (Stage.READY, Stage.EXECUTE) and state.outcome != Signal.PLANNED:
            raise EnsembraError(
                "The plan can be revised once it is written, and until Execute ends."
            )
        plan_file.amend(run, note)
    elif question:
        raise unknown("choice", choice, question.choices)
    else:
        raise EnsembraError(
            f"Run {state.id} is not asking anything. You can cancel it, or revise its plan."
        )


def _keep_edits(run: Run) -> None:
    from ensembra.conductor.jobs import parallel

    parallel.join(run, apply=False)
    _mark_stop(run)


def resume(run: Run) -> None:
    step = flow.resumption(run.state)
    if step:
        if run.state.mode == "change":
            edit_lock.take(run.project, run.state.id)
        run.move(step)


def untouched(run: Run) -> bool:
    """Whether the project is still as this Execute found it. Workers edit elsewhere, so with them it is not known."""
    facts = run.state.facts
    found = facts["measure"]["seen"] if "measure" in facts else facts["prepare"]["tree"]
    return not run.state.options.get("parallel") and Trees(run.project).snapshot() == found


def executed(run: Run, edit: str, disputes: list[Json]) -> None:
    state = run.state
    if state.stage is not Stage.EXECUTE:
        raise EnsembraError(
            f"Run {state.id} is at {state.stage.value}, not at Execute. Advance it without `executed`."
        )
    if edit != stages.edit_id(state):
        raise EnsembraError(
            f"The open Execute step is {stages.edit_id(state)!r}. Finish that one, then give its id."
        )
    disputable = {b["id"]: b for b in state.visit.detail.get("blockers", ()) if "quote" in b}
    raised = {}
    for dispute in disputes:
        if dispute["finding"] not in disputable:
            choices = ", ".join(disputable) or "none"
            raise EnsembraError(
                f"{dispute['finding'][:20]!r} cannot be disputed. Findings that can: {choices}."
            )
        if not dispute["reason"].strip():
            raise EnsembraError(
                f"The dispute of {dispute['finding']} has no reason. Say why the finding is wrong."
            )
        raised[dispute["finding"]] = {**disputable[dispute["finding"]], "reason": dispute["reason"]}
    plan_file.take_edits(run)
    if state.options.get("parallel"):
        from ensembra.conductor.jobs import parallel

        if parallel.join(run, apply=True):
            return
    run.move(move(Signal.NEXT, disputes=list(raised.values())))


def _mark_stop(run: Run) -> None:
    """Notes the tree when a run is cancelled with edits unmeasured, so that later work is not taken for them."""
    visit = run.state.visit
    if visit.stage in (Stage.EXECUTE, Stage.MEASURE) and not visit.facts.keys() & {
        "measure",
        "stop",
    }:
        try:
            run.record("worked", name="stop", facts={"tree": Trees(run.project).snapshot()})
        except (EnsembraError, OSError) as error:  # a cancel must work even when git does not
            run.note("stop", f"The edits so far could not be recorded for undo: {error}")
