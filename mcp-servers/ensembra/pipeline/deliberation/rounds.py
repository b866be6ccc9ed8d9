"""The next step from the first round to the plan."""

from __future__ import annotations

from ensembra.pipeline.audit import findings
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import ORCHESTRATOR, Ask, Call, Move, Task, Todo, Work, move
from ensembra.pipeline.model.table import Signal, Stage

CLARIFY = Call("planner", "clarify")
CLARIFY_KEY = "clarify"
DRAFT = Call(ORCHESTRATOR, "plan")


def propose(state: State) -> Todo:
    if state.mode != "change":
        return _survey(state)
    visit = state.visit
    calls = [Call(role, "propose") for role in state.preset["seats"]]
    calls += [call._replace(again=True) for call in calls if (visit.body(call) or {}).get("needs")]
    tasks: list[Task] = visit.pending(calls)
    waiting = _clarification(state)
    if waiting:
        return [task for task in tasks if task != Call(CLARIFY.role, "propose")] + [waiting]
    if tasks:
        return tasks
    count = consensus.tally(state, visit)
    # When nobody supports the work, there is no proposal to sign.
    settled = not count.stance.yes or (
        set(count.stances.values()) == {"support"} and not consensus.concerns(state)
    )
    signing = "R2" in state.preset["rounds"] and len(consensus.proposals(state)) > 1
    if signing and count.rate and (state.depth == "full" or not settled):
        return move(Signal.CONTESTED)
    return _gate(state)


def _clarification(state: State) -> Task | None:
    if not state.options.get("clarify") or CLARIFY_KEY in state.decisions:
        return None
    if not state.visit.settled(CLARIFY):
        return CLARIFY
    questions = (state.visit.body(CLARIFY) or {}).get("questions", [])
    listed = "\n".join(f"{number}. {question}" for number, question in enumerate(questions, 1))
    text = f"The planner asks (put your answers in the note):\n{listed}"
    return Ask(CLARIFY_KEY, text, ("answer", "skip")) if questions else None


def _survey(state: State) -> Todo:
    """Presets without edits have no gate."""
    visit, parts = state.visit, max(1, len(state.facts["gather"].get("parts", ())))
    kind = "handover" if state.mode == "handover" else "analyse"
    first = [Call(role, kind, part) for part in range(parts) for role in state.preset["seats"]]
    calls = first + (findings.second_calls(visit) if kind == "analyse" else [])
    if visit.pending(calls):
        return visit.pending(calls)
    missing = [call.seat for call in first if call.seat not in visit.answers]
    if missing:
        return move(Signal.UNREVIEWED, reason=f"No answer from: {', '.join(missing)}.")
    return move(Signal.REPORTED)


def sign(state: State) -> Todo:
    return state.visit.pending([Call(role, "sign") for role in state.preset["seats"]]) or _gate(
        state
    )


def _gate(state: State) -> Move:
    count = consensus.tally(state, state.visit)
    if count.rate is None:
        return _without_quorum(state, count, Signal.DRAFT)
    if not count.stance.reaches(state.settings["gate.halt"]):
        return _halt(state, count)
    return move(Signal.DRAFT, split=not count.rate.reaches(state.settings["gate.proceed"]))


def _halt(state: State, count: consensus.Tally) -> Move:
    points = [f"{role}: {text}" for role, text in consensus.points_against(state, state.visit)]
    reason = f"In {count.round}, {count.stance.no} of the {sum(count.stance)} seats that voted opposed the work."
    return move(Signal.HALTED, reason=reason, points=points)


def _without_quorum(state: State, count: consensus.Tally, onward: Signal) -> Move:
    visit = state.visit
    silent = [
        f"{role} {'abstained' if stance == 'abstain' else 'failed: ' + visit.failures.get(role, 'no answer')}"
        for role, stance in count.stances.items()
        if stance in ("abstain", "failed")
    ]
    text = f"No quorum in {count.round}: {sum(count.stance)} of {len(count.stances)} voted ({'; '.join(silent)})."
    choices = ("retry", "proceed", "cancel") if visit.failures else ("proceed", "cancel")
    choice = state.decided(Ask(f"quorum:{visit.index}", text, choices))
    if choice == "proceed":
        return move(onward, overruled="The user went on without a quorum.")
    return move(Signal.RETRY) if choice == "retry" else move(Signal.CANCELLED, reason=text)


def plan(state: State) -> Todo:
    visit = state.visit
    if state.plan is not None:
        return move(Signal.SPLIT if visit.detail.get("split") else Signal.NEXT)
    written_by_user = "plan" in state.options and len(state.all(Stage.PLAN)) == 1
    if written_by_user or DRAFT.seat in visit.answers:
        return [Work("draft")]
    if not visit.settled(DRAFT):
        return [DRAFT]
    text = f"The orchestrator wrote no plan: {visit.failures[DRAFT.seat]}"
    if state.decided(Ask(f"plan:{visit.index}", text, ("retry", "cancel"))) == "retry":
        return move(Signal.RETRY, **visit.detail)
    return move(Signal.CANCELLED, reason=text)


def ratify(state: State) -> Todo:
    visit = state.visit
    waiting = visit.pending([Call(role, "ratify") for role in state.preset["seats"]])
    if waiting:
        return waiting
    count = consensus.tally(state, visit)
    if count.rate is None:
        return _without_quorum(state, count, Signal.NEXT)
    if count.rate.reaches(state.settings["gate.proceed"]):
        return move(Signal.NEXT)
    if not count.rate.reaches(state.settings["gate.halt"]):
        return _halt(state, count)
    against = "".join(
        f"\n- {role}: {text}" for role, text in consensus.points_against(state, visit)
    )
    text = f"The team is split on the plan: {count.rate.yes} for, {count.rate.no} against.{against}"
    if state.decided(Ask(f"split:{visit.index}", text, ("proceed", "halt"))) == "proceed":
        return move(Signal.NEXT, overruled="The user settled a split vote for the plan.")
    return _halt(state, count)
