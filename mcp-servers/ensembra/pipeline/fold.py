"""Applies one journal event to a state, or says why it cannot come now."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from ensembra.errors import EnsembraError
from ensembra.pipeline.model.state import State, Ticket, Visit
from ensembra.pipeline.model.steps import Answer, Ask, Call
from ensembra.pipeline.model.table import TABLE, Signal, Stage

if TYPE_CHECKING:  # building the records' classes would slow the start of every command
    from ensembra.pipeline.model import events
    from ensembra.pipeline.model.events import Event
    from ensembra.pipeline.model.facts import Facts, WorkName

# These outlive a stage: checks run while the seats deliberate, and while the auditors read.
BACKGROUND_WORK: tuple[WorkName, ...] = ("baseline", "verify")

# Most events name a call, and a roll-up folds a hundred thousand of them.
_call = lru_cache(256)(Call)


class IllegalEvent(EnsembraError):
    def __init__(self, message: str) -> None:
        super().__init__("illegal-event", message)


def fold(opened: events.Opened, later: Sequence[Event]) -> State:
    state = State(opened)
    for event in later:
        apply(state, event)
    return state


def apply(state: State, event: Event) -> None:
    check(state, event)
    apply_unchecked(state, event)


def apply_unchecked(state: State, event: Event) -> None:
    """Applies an event that was checked when it was written."""
    _EFFECTS[event["kind"]](state, event)
    state.events.append(event)


def check(state: State, event: Event) -> None:
    """Raises `IllegalEvent` if the event cannot come now."""
    fault = _fault(state, event)
    if fault:
        where = f"Run {state.id} is at {state.stage.value}"
        raise IllegalEvent(f"{where} and cannot take {event['kind']}: {fault}.")


def _fault(state: State, event: Event) -> str | None:
    if event["kind"] not in _EFFECTS:
        return "there is no such event"
    if event["kind"] == "noted" or (event["kind"] == "worked" and event["name"] in BACKGROUND_WORK):
        return None
    if event["kind"] == "used":
        return None if 0 <= event["visit"] < len(state.visits) else "there is no such visit"
    if event["visit"] != state.visit.index:
        return "the run has moved on"
    if event["kind"] == "moved":
        return _move_fault(state, Signal(event["signal"]))
    if event["kind"] == "worked" and event["name"] in state.visit.facts:
        return "that work is already done"
    if event["kind"] == "decided" and not (state.question and state.question.key == event["key"]):
        return "that question is not open"
    if "call" in event:
        return _call_fault(state.visit, cast("events.CallEvent", event))
    return None


def _move_fault(state: State, signal: Signal) -> str | None:
    if signal not in TABLE[state.stage]:
        return f"{signal.value} leads nowhere from here"
    if signal is Signal.PASSED:
        from ensembra.pipeline.audit.verdict import obstacles  # here, so that `status` starts fast

        return "; ".join(obstacles(state)) or None
    return None


def _call_fault(visit: Visit, event: events.CallEvent) -> str | None:
    call = _call(*event["call"])
    if visit.is_settled(call):
        return f"{call.seat} has already answered"
    if event["kind"] in ("claimed", "probed", "released") and call not in visit.tickets:
        return f"{call.seat} has no ticket"
    return None


def _begin_visit(state: State, event: events.Moved) -> None:
    signal = Signal(event["signal"])
    stage = TABLE[state.stage][signal]
    visit = Visit(len(state.visits), stage, signal, event["detail"], event["at"])
    earlier = state.last(stage)
    if earlier:  # an answer that still stands is never paid for again
        kept = visit.detail.get("keep", ())
        for call, answer in earlier.answers.items():
            if signal is Signal.RETRY or call.seat in kept:
                visit.answers[call] = answer
    if stage is Stage.PLAN:
        state.plan = None
    state.visits.append(visit)
    state.question = None


def _keep_facts(state: State, event: events.Worked) -> None:
    found = cast("Facts", {event["name"]: event["facts"]})
    state.facts.update(found)
    state.visit.facts.update(found)


def _set_plan(state: State, event: events.Planned) -> None:
    state.plan = {**event["plan"], "visit": state.visit.index}


def _set_aside(state: State, event: events.SetAside) -> None:
    state.aside = event["tree"]


def _take_up(state: State, event: events.TakenUp) -> None:
    state.aside = None
    if event["prepare"]:
        state.facts["prepare"] = event["prepare"]


def _open_question(state: State, event: events.Asked) -> None:
    choices = tuple(event["choices"])
    advice = event.get("advice", "")
    state.question = Ask(event["key"], event["text"], choices, event["unattended"], advice)


def _close_question(state: State, event: events.Decided) -> None:
    state.decisions[event["key"]] = event
    state.question = None


def _issue_ticket(state: State, event: events.Ticketed) -> None:
    call = _call(*event["call"])
    state.visit.tickets[call] = Ticket(event["ticket"], call, event["model"], event["at"])


def _claim_ticket(state: State, event: events.Claimed) -> None:
    state.visit.tickets[_call(*event["call"])].claimed_at = event["at"]


def _count_probe(state: State, event: events.ProbeTried) -> None:
    state.visit.tickets[_call(*event["call"])].probes_tried += 1


def _release_ticket(state: State, event: events.Released) -> None:
    ticket = state.visit.tickets[_call(*event["call"])]
    ticket.claimed_at = None
    ticket.releases += 1


def _keep_answer(state: State, event: events.Answered) -> None:
    call = _call(*event["call"])
    state.visit.answers[call] = Answer(call, event["body"], event["by"], event["at"])


def _correct_answers_cost(state: State, event: events.Used) -> None:
    """Corrects the record in place, since the answer shares it with its event."""
    answer = state.visits[event["visit"]].answers.get(_call(*event["call"]))
    if answer and answer.by.get("agent") == event["by"]["agent"]:
        answer.by.update(event["by"])


def _keep_failure(state: State, event: events.Failed) -> None:
    state.visit.failures[_call(*event["call"])] = event["reason"]


def _change_nothing(state: State, event: Event) -> None:
    """Leaves the state alone. Reports read such events from `state.events`, and no rule does."""


_EFFECTS: dict[str, Callable[[State, Any], None]] = {
    "moved": _begin_visit,
    "worked": _keep_facts,
    "planned": _set_plan,
    "set_aside": _set_aside,
    "taken_up": _take_up,
    "asked": _open_question,
    "decided": _close_question,
    "ticketed": _issue_ticket,
    "claimed": _claim_ticket,
    "probed": _count_probe,
    "released": _release_ticket,
    "answered": _keep_answer,
    "used": _correct_answers_cost,
    "failed": _keep_failure,
    "tried": _change_nothing,
    "noted": _change_nothing,
}
