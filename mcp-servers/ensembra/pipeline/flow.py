"""The one entry to the rules: given a state, the move to make or the tasks to do."""

from __future__ import annotations

from collections.abc import Callable

from ensembra.pipeline import ceiling, supervision
from ensembra.pipeline.audit import checks, stages
from ensembra.pipeline.deliberation import milestones, rounds
from ensembra.pipeline.model.facts import WorkName
from ensembra.pipeline.model.modes import UNDECIDED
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
    end,
    move,
)
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.request import seating

TRIAGE = Call(ORCHESTRATOR, "triage")
COMMANDS = Call(ORCHESTRATOR, "commands")
TERMS = Call(ORCHESTRATOR, "terms")
DOCUMENT = Call(SCRIBE, "document")
_DELIBERATING = (Stage.PROPOSE, Stage.SIGN, Stage.PLAN, Stage.RATIFY)
_WORTH_PROSE = (Signal.PASSED, Signal.FAILED, Signal.REPORTED)


def todo(state: State) -> Todo:
    if state.aside:
        return []
    try:
        step = _STAGES[state.stage](state)
        if isinstance(step, Move):
            return supervision.once_approved(state, step)
    except Undecided as waiting:
        step = [waiting.ask]
    if _can_check_meanwhile(state):
        return [*step, Work("baseline")]
    if state.stage in (Stage.AUDIT, Stage.FINAL) and checks.are_pending(state):
        return [*step, Work("verify")]
    return step


def _can_check_meanwhile(state: State) -> bool:
    """Returns whether the first run of the checks should go on while the seats deliberate."""
    will_edit = state.mode.edits and not state.options.get("plan_only")
    return will_edit and state.stage in _DELIBERATING and "baseline" not in state.facts


def _after_work(state: State, name: WorkName, then: Move) -> Todo:
    if name in state.visit.facts:
        return then
    return [Work(name)]


def _setup(state: State) -> Todo:
    onward = Signal.NEXT if state.mode.has_preset else Signal.CONSULT
    return _after_work(state, "setup", move(onward))


def consult_call(state: State) -> Call:
    return Call(state.options["role"], "consult")


def _consult(state: State) -> Todo:
    visit = state.visit
    call = consult_call(state)
    if "context" not in visit.facts:
        return [Work("context")]
    if call in visit.failures:
        return end(Signal.UNREVIEWED, f"No answer from {call.role}: {visit.failures[call]}")
    return visit.pending([call]) or move(Signal.REPORTED)


def _triage(state: State) -> Todo:
    facts = state.visit.facts
    if "sort" not in facts:
        return [Work("sort")]
    calls = [] if facts["sort"]["sure"] else [TRIAGE]
    if facts["sort"]["lacks_test_command"]:
        calls.append(COMMANDS)
    waiting = state.visit.pending(calls)
    if waiting:
        return waiting
    if "team" in facts and not state.has_team:
        return end(Signal.REPORTED, facts["team"]["reason"])
    return _after_work(state, "team", move(Signal.NEXT))


def search_terms(state: State) -> list[str] | None:
    """Returns what the orchestrator said to search for, or None until it has been asked."""
    visits = state.all(Stage.TRIAGE, Stage.TERMS)
    if not any(visit.is_settled(call) for visit in visits for call in (TRIAGE, TERMS)):
        return None
    answers = [answer for visit in visits for answer in visit.answers_of("triage", "terms")]
    return [term for answer in answers for term in answer.triage["terms"]]


def _gather(state: State) -> Todo:
    if "gather" not in state.visit.facts:
        return [Work("gather")]
    if state.mode.reviews:
        return move(Signal.REVIEW)
    if state.facts["gather"]["weak"] and search_terms(state) is None:
        return move(Signal.LOST)
    if stages.must_recall(state):
        return [Work("recall")]
    if seating.skips_deliberation(state.mode, state.depth, state.options):
        if seating.votes_on_users_plan(state.depth, state.options):
            return move(Signal.DRAFT, {"split": True})
        return move(Signal.DRAFT)
    return move(Signal.NEXT)


def _terms(state: State) -> Todo:
    return state.visit.pending([TERMS]) or move(Signal.NEXT)


def _ready(state: State) -> Todo:
    has_stopped_once = any(visit.via is Signal.PLANNED for visit in state.visits)
    if state.options.get("plan_only") and not has_stopped_once:
        return move(Signal.PLANNED)
    approval = supervision.once_approved(state, move(Signal.NEXT))
    if approval.signal is not Signal.NEXT:
        return approval
    if "baseline" not in state.facts:
        return [Work("baseline")]
    if "prepare" not in state.visit.facts:
        return [Work("prepare")]
    risks = state.visit.facts["prepare"]["signals"]
    return _if_files_moved(state) or stages.if_refused(state, risks, "Carry it out?") or approval


def _if_files_moved(state: State) -> Move | None:
    """Returns the user's way out, if files have changed since the plan and they want one."""
    moved = state.visit.facts["prepare"]["moved"]
    if not moved:
        return None
    text = f"Since the plan was made, these files have changed: {', '.join(moved)}."
    ask = Ask(f"moved:{state.visit.index}", text, ("proceed", "replan", "cancel"))
    choice = state.require_choice(ask)
    if choice == "proceed":
        return None
    return move(Signal.REPLAN) if choice == "replan" else end(Signal.CANCELLED, text)


def _measure(state: State) -> Todo:
    step = stages.measure(state)
    if isinstance(step, Move) and step.signal is Signal.NEXT:
        return ceiling.if_refused(state) or step
    return step


def _document(state: State) -> Todo:
    visit = state.visit
    is_worth_prose = visit.via in _WORTH_PROSE and not milestones.has_more(state)
    has_scribe = is_worth_prose and seating.has_scribe(state.mode, state.depth, state.options)
    if has_scribe and not visit.is_settled(DOCUMENT):
        return [DOCUMENT]
    if visit.via is Signal.PASSED:
        # The scribe and the user take time, and a pass must hold at the moment it is announced.
        stale = stages.unless_stale(state)
        if stale:
            return stale
    # Lessons go into git, and what a private run found does not.
    learns = has_scribe and state.settings["lessons.enabled"] and not state.preset["private"]
    if learns and "learn" not in visit.facts:
        return [Work("learn")]
    return _after_work(state, "write", move(Signal.NEXT))


def only_plans(state: State, is_resumed: bool) -> bool:
    """Returns whether moving the run on can lead to no edit and no check."""
    if not state.mode.audits and state.mode is not UNDECIDED:
        return True
    has_stopped = any(visit.via is Signal.PLANNED for visit in state.visits)
    if has_stopped:
        return state.outcome == Signal.PLANNED and not is_resumed
    return bool(state.options.get("plan_only"))


def resumption(state: State) -> Move | None:
    """Returns the move with which a run that ended short of a verdict goes on."""
    ending = state.ending
    if state.stage is not Stage.DONE or ending is None:
        return None
    if ending.via is Signal.PLANNED:
        return move(Signal.PROCEED)
    if ending.via is Signal.UNREVIEWED and "for_good" not in ending.detail:
        return move(state.mode.resumes_with)
    return None


def overruling(state: State, why: str) -> Move | None:
    """Returns the move with which a halted run goes on against the vote."""
    ending = state.ending
    if state.stage is not Stage.DONE or ending is None or ending.via is not Signal.HALTED:
        return None
    has_plan = state.before(ending).stage is Stage.RATIFY
    overruled = f"The user overruled the halt: {why}" if why else "The user overruled the halt."
    return move(Signal.PROCEED if has_plan else Signal.DRAFT, {"overruled": overruled})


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
    Stage.MEASURE: _measure,
    Stage.AUDIT: stages.audit,
    Stage.FINAL: stages.final,
    Stage.DOCUMENT: _document,
    Stage.DONE: lambda state: [],
}
