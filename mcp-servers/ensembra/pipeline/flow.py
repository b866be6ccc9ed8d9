"""The one entry to the rules: given a state, the move to make or the tasks to do."""

from __future__ import annotations

from collections.abc import Callable

from ensembra.pipeline.audit import findings, stages
from ensembra.pipeline.deliberation import rounds
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import (
    ORCHESTRATOR,
    SCRIBE,
    Ask,
    Call,
    Move,
    Todo,
    Undecided,
    Work,
    move,
)
from ensembra.pipeline.model.table import APPROVALS, Signal, Stage
from ensembra.text import one_line

TRIAGE = Call(ORCHESTRATOR, "triage")
TERMS = Call(ORCHESTRATOR, "terms")
DOCUMENT = Call(SCRIBE, "document")
_DELIBERATING = (Stage.PROPOSE, Stage.SIGN, Stage.PLAN, Stage.RATIFY)
_NOTHING_TO_APPROVE = (
    Signal.LOST,
    Signal.RETRY,
    Signal.REPLAN,
    Signal.STALE,
    Signal.CANCELLED,
    Signal.PLANNED,
)


def todo(state: State) -> Todo:
    try:
        step = _STAGES[state.stage](state)
        if isinstance(step, Move):
            return _supervised(state, step)
    except Undecided as waiting:
        step = [waiting.ask]
    overlap = (
        state.mode == "change"
        and state.stage in _DELIBERATING
        and not state.options.get("plan_only")
    )
    if overlap and "baseline" not in state.facts:
        return [*step, Work("baseline")]
    return step


def _after(state: State, name: str, then: Move) -> Todo:
    if name in state.visit.facts:
        return then
    return [Work(name)]


def _setup(state: State) -> Todo:
    return _after(state, "setup", move(Signal.CONSULT if state.mode == "consult" else Signal.NEXT))


def consult_call(state: State) -> Call:
    return Call(state.options["role"], "consult")


def _consult(state: State) -> Todo:
    visit, call = state.visit, consult_call(state)
    if "context" not in visit.facts:
        return [Work("context")]
    if call.seat in visit.failures:
        return move(
            Signal.UNREVIEWED, reason=f"No answer from {call.role}: {visit.failures[call.seat]}"
        )
    return visit.pending([call]) or move(Signal.REPORTED)


def _triage(state: State) -> Todo:
    facts = state.visit.facts
    if "sort" not in facts:
        return [Work("sort")]
    if not facts["sort"]["sure"] and not state.visit.settled(TRIAGE):
        return [TRIAGE]
    if "team" in facts and not state.preset:
        return move(Signal.REPORTED, reason=facts["team"]["reason"])
    return _after(state, "team", move(Signal.NEXT))


def search_terms(state: State) -> list[str] | None:
    """What the orchestrator said to search for. None until it has been asked."""
    asked = [v for v in state.all(Stage.TRIAGE, Stage.TERMS) if v.answers or v.failures]
    return (
        [term for v in asked for a in v.answers.values() for term in a.body["terms"]]
        if asked
        else None
    )


def _gather(state: State) -> Todo:
    if "gather" not in state.visit.facts:
        return [Work("gather")]
    if state.mode == "review":
        return move(Signal.REVIEW)
    if state.facts["gather"]["weak"] and search_terms(state) is None:
        return move(Signal.LOST)
    if stages.must_recall(state):
        return [Work("recall")]
    alone = state.mode == "change" and (state.depth == "quick" or "plan" in state.options)
    return move(Signal.DRAFT if alone else Signal.NEXT)


def _terms(state: State) -> Todo:
    return state.visit.pending([TERMS]) or move(Signal.NEXT)


def _ready(state: State) -> Todo:
    visit = state.visit
    if state.options.get("plan_only") and not any(v.via is Signal.PLANNED for v in state.visits):
        return move(Signal.PLANNED)
    approval = _supervised(state, move(Signal.NEXT))
    if approval.signal is not Signal.NEXT:
        return approval
    if "baseline" not in state.facts:
        return [Work("baseline")]
    if "prepare" not in visit.facts:
        return [Work("prepare")]
    facts = visit.facts["prepare"]
    if facts["moved"]:
        text = f"Since the plan was made, these files have changed: {', '.join(facts['moved'])}."
        choice = state.decided(Ask(f"moved:{visit.index}", text, ("proceed", "replan", "cancel")))
        if choice != "proceed":
            return (
                move(Signal.REPLAN) if choice == "replan" else move(Signal.CANCELLED, reason=text)
            )
    for signal in facts["signals"]:
        if (
            state.decided(Ask(f"risk:{signal}", f"{signal} Carry it out?", ("continue", "cancel")))
            == "cancel"
        ):
            return move(Signal.CANCELLED, reason=signal)
    return approval


def _document(state: State) -> Todo:
    visit = state.visit
    worth_prose = visit.via in (Signal.PASSED, Signal.FAILED, Signal.REPORTED)
    has_scribe = worth_prose and state.mode in ("change", "analysis") and state.depth != "quick"
    if has_scribe and not visit.settled(DOCUMENT):
        return [DOCUMENT]
    # The scribe and the user take time, and the pass must hold for the tree as it is when it is announced.
    stale = stages.unless_stale(state) if visit.via is Signal.PASSED else None
    if stale:
        return stale
    # Lessons go into git, and what a security audit found does not.
    learns = (
        has_scribe and state.settings["lessons.enabled"] and not state.preset.get("riskiest_first")
    )
    if learns and "learn" not in visit.facts:
        return [Work("learn")]
    return _after(state, "write", move(Signal.NEXT))


def _supervised(state: State, step: Move) -> Move:
    """Holds a move until the user has approved the stage that it ends."""
    name = next((name for name, stage in APPROVALS.items() if stage is state.stage), None)
    if name is None or step.signal in _NOTHING_TO_APPROVE:
        return step
    if not (state.settings["supervised"] or name in state.preset["approve"]):
        return step
    key = f"approve:{state.visit.index}"
    shown = "".join(f"\n- {one_line(line, 300)}" for line in _produced(state))
    text = f"The {name} stage is finished.{shown}\nApprove it, revise it (say how in the note), redo it or cancel?"
    choice = state.decided(Ask(key, text, ("approve", "revise", "redo", "cancel")))
    if choice == "approve":
        return step
    if choice == "cancel":
        return move(Signal.CANCELLED, reason=f"The user cancelled after the {name} stage.")
    return move(Signal.REDO, **(stages.fresh_audit(state) if state.stage is Stage.AUDIT else {}))


def _produced(state: State) -> list[str]:
    if state.stage is Stage.GATHER:
        return list(state.facts["gather"]["files"])
    if state.stage is Stage.READY:
        steps = [step["action"] for step in state.plan["steps"]] if state.plan else []
        return [*steps, f"To edit the plan first: .claude/ensembra/runs/{state.id}/plan.md"]
    bodies = {
        seat: answer.body
        for seat, answer in state.visit.answers.items()
        if "summary" in answer.body
    }
    said = [
        f"{seat} ({b.get('stance') or b.get('verdict') or 'done'}): {b['summary']}"
        for seat, b in bodies.items()
    ]
    return said + [findings.describe(f) for f in findings.pooled(state.visit) if findings.blocks(f)]


def resumption(state: State) -> Move | None:
    """How a run that ended short of a verdict goes on."""
    if state.stage is not Stage.DONE:
        return None
    if state.outcome == Signal.PLANNED:
        return move(Signal.PROCEED)
    if state.outcome != Signal.UNREVIEWED or "for_good" in state.visits[-2].detail:
        return None
    by_mode = {"consult": Signal.CONSULT, "analysis": Signal.RETRY, "handover": Signal.RETRY}
    return move(by_mode.get(state.mode, Signal.REVIEW))


def overruling(state: State, why: str) -> Move | None:
    if state.stage is not Stage.DONE or state.outcome != Signal.HALTED:
        return None
    after_plan = state.visits[-3].stage is Stage.RATIFY
    overruled = f"The user overruled the halt{': ' + why if why else '.'}"
    return move(Signal.PROCEED if after_plan else Signal.DRAFT, overruled=overruled)


_STAGES: dict[Stage, Callable[[State], Todo]] = {
    Stage.SETUP: _setup,
    Stage.CONSULT: _consult,
    Stage.TRIAGE: _triage,
    Stage.GATHER: _gather,
    Stage.TERMS: _terms,
    Stage.PROPOSE: rounds.propose,
    Stage.SIGN: rounds.sign,
    Stage.PLAN: rounds.plan,
    Stage.RATIFY: rounds.ratify,
    Stage.READY: _ready,
    Stage.EXECUTE: stages.execute,
    Stage.MEASURE: stages.measure,
    Stage.AUDIT: stages.audit,
    Stage.FINAL: stages.final,
    Stage.DOCUMENT: _document,
    Stage.DONE: lambda state: [],
}
