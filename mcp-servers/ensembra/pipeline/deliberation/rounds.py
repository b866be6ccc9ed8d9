"""The next step from the first round to the plan."""

from __future__ import annotations

from ensembra.pipeline.audit import findings
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.deliberation.consensus import Tally
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import (
    ORCHESTRATOR,
    PLANNER,
    Ask,
    Call,
    KindName,
    Move,
    Task,
    Todo,
    Work,
    end,
    move,
)
from ensembra.pipeline.model.table import Signal, Stage

CLARIFY = Call(PLANNER, "clarify")
CLARIFY_KEY = "clarify"
DRAFT = Call(ORCHESTRATOR, "plan")


def propose(state: State) -> Todo:
    if not state.mode.edits:
        return _survey(state)
    tasks = _open_proposals(state)
    clarification = _clarification(state)
    if clarification:  # the planner proposes only once the user has answered
        return [task for task in tasks if task != Call(CLARIFY.role, "propose")] + [clarification]
    if tasks:
        return tasks
    if _needs_signing(state):
        return move(Signal.CONTESTED)
    return _gate(state)


def _calls_of_round(state: State, kind: KindName) -> list[Call]:
    return [Call(role, kind) for role in state.preset["seats"]]


def _open_proposals(state: State) -> list[Task]:
    """Returns the proposals that are still due. A seat that asked for more code is called again."""
    visit = state.visit
    first = _calls_of_round(state, "propose")
    answered = [visit.answers[call] for call in first if call in visit.answers]
    follow_ups = [answer.call.follow_up for answer in answered if answer.proposal.get("needs")]
    return visit.pending(first + follow_ups)


def _needs_signing(state: State) -> bool:
    count = consensus.tally(state, state.visit)
    can_sign = "R2" in state.preset["rounds"] and len(consensus.proposals(state)) > 1
    if not (can_sign and count.rate):
        return False
    if state.depth == "full":
        return True
    if not count.stance.yes:  # nobody supports the work, so there is no proposal to sign
        return False
    return set(count.stances.values()) != {"support"} or bool(consensus.concerns(state))


def _clarification(state: State) -> Task | None:
    """Returns what `--clarify` still waits for: the planner's questions, or the user's answers."""
    if not state.options.get("clarify") or CLARIFY_KEY in state.decisions:
        return None
    if not state.visit.is_settled(CLARIFY):
        return CLARIFY
    answer = state.visit.answers.get(CLARIFY)
    if answer is None or not answer.dialogue["questions"]:
        return None
    questions = enumerate(answer.dialogue["questions"], 1)
    listed = "\n".join(f"{number}. {question}" for number, question in questions)
    text = f"The planner asks (put your answers in the note):\n{listed}"
    return Ask(CLARIFY_KEY, text, ("answer", "skip"))


def _survey(state: State) -> Todo:
    """Returns the next step for a preset that edits nothing, and so has no gate."""
    visit = state.visit
    kind = state.mode.seat_call
    assert kind, "a mode without seats never comes to this stage"
    parts = max(1, len(state.facts["gather"].get("parts", ())))
    first = [Call(role, kind, part) for part in range(parts) for role in state.preset["seats"]]
    waiting = visit.pending(first + findings.follow_up_calls(visit))
    if waiting:
        return waiting
    missing = [call.seat for call in first if call not in visit.answers]
    if missing:
        return end(Signal.UNREVIEWED, f"No answer from: {', '.join(missing)}.")
    return move(Signal.REPORTED)


def sign(state: State) -> Todo:
    return state.visit.pending(_calls_of_round(state, "sign")) or _gate(state)


def _gate(state: State) -> Move:
    count = consensus.tally(state, state.visit)
    if count.rate is None:
        return _without_quorum(state, count, Signal.DRAFT)
    if not count.stance.reaches(state.settings["gate.halt"]):
        return _halt(state, count)
    return move(Signal.DRAFT, {"split": not count.rate.reaches(state.settings["gate.proceed"])})


def _halt(state: State, count: Tally) -> Move:
    points = [f"{role}: {text}" for role, text in consensus.points_against(state, state.visit)]
    opposed = f"{count.stance.no} of the {count.stance.total} seats that voted opposed the work"
    return move(Signal.HALTED, {"reason": f"In {count.round}, {opposed}.", "points": points})


def _without_quorum(state: State, count: Tally, onward: Signal) -> Move:
    visit = state.visit
    failures = {call.seat: reason for call, reason in visit.failures.items()}
    silent = consensus.abstentions(visit)
    for role, stance in count.stances.items():
        if stance == "failed":
            silent.append(f"{role} failed: {failures.get(role, 'no answer')}")
    voted = f"{count.stance.total} of {len(count.stances)} voted"
    text = f"No quorum in {count.round}: {voted} ({'; '.join(silent)})."
    choices = ("retry", "proceed", "cancel") if failures else ("proceed", "cancel")
    if consensus.abstentions(visit) and visit.stage is not Stage.RATIFY:
        choices = ("supply", *choices)
        text += " To supply what they lack, put it in the note."
    choice = state.require_choice(Ask(f"quorum:{visit.index}", text, choices))
    if choice == "supply":
        return move(Signal.REDO)
    if choice == "proceed":
        return move(onward, {"overruled": "The user went on without a quorum."})
    return move(Signal.RETRY) if choice == "retry" else end(Signal.CANCELLED, text)


def plan(state: State) -> Todo:
    visit = state.visit
    if state.plan is not None:
        return move(Signal.SPLIT if visit.detail.get("split") else Signal.NEXT)
    written_by_user = "plan" in state.options and len(state.all(Stage.PLAN)) == 1
    if written_by_user or DRAFT in visit.answers:
        return [Work("draft")]
    if not visit.is_settled(DRAFT):
        return [DRAFT]
    text = f"The orchestrator wrote no plan: {visit.failures[DRAFT]}"
    if state.require_choice(Ask(f"plan:{visit.index}", text, ("retry", "cancel"))) == "retry":
        return move(Signal.RETRY, visit.detail)
    return end(Signal.CANCELLED, text)


def ratify(state: State) -> Todo:
    visit = state.visit
    waiting = visit.pending(_calls_of_round(state, "ratify"))
    if waiting:
        return waiting
    count = consensus.tally(state, visit)
    if count.rate is None:
        return _without_quorum(state, count, Signal.NEXT)
    if count.rate.reaches(state.settings["gate.proceed"]):
        return move(Signal.NEXT)
    if not count.rate.reaches(state.settings["gate.halt"]):
        return _halt(state, count)
    points = consensus.points_against(state, visit)
    against = "".join(f"\n- {role}: {text}" for role, text in points)
    votes = f"{count.rate.yes} for, {count.rate.no} against"
    text = f"The team is split on the plan: {votes}.{against}"
    if state.require_choice(Ask(f"split:{visit.index}", text, ("proceed", "halt"))) == "proceed":
        return move(Signal.NEXT, {"overruled": "The user settled a split vote for the plan."})
    return _halt(state, count)
