"""Applies one journal event to a state, or says why it cannot come now."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.model.state import State, Ticket, Visit
from ensembra.pipeline.model.steps import Answer, Ask, Call
from ensembra.pipeline.model.table import TABLE, Signal, Stage

FORMAT = 1
# These outlive a stage: the first checks run while the seats deliberate.
BACKGROUND_WORK = ("baseline",)


class IllegalEvent(EnsembraError):
    pass


def fold(events: list[Json]) -> State:
    state = State(events[0])
    for event in events[1:]:
        apply(state, event)
    return state


def apply(state: State, event: Json) -> None:
    check(state, event)
    record(state, event)


def record(state: State, event: Json) -> None:
    """For an event that has been checked."""
    _EFFECTS[event["kind"]](state, event)
    state.events.append(event)


def check(state: State, event: Json) -> None:
    fault = _fault(state, event)
    if fault:
        raise IllegalEvent(
            f"Run {state.id} is at {state.stage.value} and cannot take {event['kind']}: {fault}."
        )


def _fault(state: State, event: Json) -> str | None:
    kind, visit = event["kind"], state.visit
    if kind not in _EFFECTS:
        return "there is no such event"
    if kind == "noted" or (kind == "worked" and event["name"] in BACKGROUND_WORK):
        return None
    if event["visit"] != visit.index:
        return "the run has moved on"
    if kind == "moved":
        if Signal(event["signal"]) not in TABLE[visit.stage]:
            return f"{event['signal']} leads nowhere from here"
        if event["signal"] == Signal.PASSED:
            from ensembra.pipeline.audit.verdict import (
                obstacles,  # here, to keep `status` quick to start
            )

            return "; ".join(obstacles(state)) or None
    elif kind == "worked" and event["name"] in visit.facts:
        return "that work is already done"
    elif kind == "decided" and not (state.question and state.question.key == event["key"]):
        return "that question is not open"
    elif "call" in event:
        seat = _call(*event["call"])[1]
        if seat in visit.answers or seat in visit.failures:
            return f"{seat} has already answered"
        if kind in ("claimed", "released") and seat not in visit.tickets:
            return f"{seat} has no ticket"
    return None


@lru_cache(256)
def _call(role: str, kind: str, part: int, again: bool) -> tuple[Call, str]:
    """With its seat. Most events name one, and a roll-up folds a hundred thousand."""
    call = Call(role, kind, part, again)
    return call, call.seat


def _moved(state: State, event: Json) -> None:
    signal = Signal(event["signal"])
    stage = TABLE[state.stage][signal]
    visit = Visit(len(state.visits), stage, signal, event["detail"], event["at"])
    before = state.last(stage)
    if before:  # an answer that still stands is never paid for again
        kept = before.answers if signal is Signal.RETRY else visit.detail.get("keep", ())
        visit.answers = {seat: before.answers[seat] for seat in kept}
    if stage is Stage.PLAN:
        state.plan = None
    state.visits.append(visit)
    state.question = None


def _worked(state: State, event: Json) -> None:
    state.facts[event["name"]] = state.visit.facts[event["name"]] = event["facts"]


def _planned(state: State, event: Json) -> None:
    state.plan = {**event["plan"], "visit": state.visit.index}


def _asked(state: State, event: Json) -> None:
    state.question = Ask(event["key"], event["text"], tuple(event["choices"]), event["unattended"])


def _decided(state: State, event: Json) -> None:
    state.decisions[event["key"]] = event
    state.question = None


def _ticketed(state: State, event: Json) -> None:
    call, seat = _call(*event["call"])
    state.visit.tickets[seat] = Ticket(event["ticket"], call, event["model"], event["at"])


def _claimed(state: State, event: Json) -> None:
    state.visit.tickets[_call(*event["call"])[1]].claimed_at = event["at"]


def _released(state: State, event: Json) -> None:
    ticket = state.visit.tickets[_call(*event["call"])[1]]
    ticket.claimed_at = None
    ticket.releases += 1


def _answered(state: State, event: Json) -> None:
    call, seat = _call(*event["call"])
    state.visit.answers[seat] = Answer(call, event["body"], event["by"], event["at"])


def _failed(state: State, event: Json) -> None:
    state.visit.failures[_call(*event["call"])[1]] = event["reason"]


def _only_on_record(state: State, event: Json) -> None:
    """Reports read these from `state.events`; no rule depends on them."""


_EFFECTS: dict[str, Callable[[State, Json], None]] = {
    "moved": _moved,
    "worked": _worked,
    "planned": _planned,
    "asked": _asked,
    "decided": _decided,
    "ticketed": _ticketed,
    "claimed": _claimed,
    "released": _released,
    "answered": _answered,
    "failed": _failed,
    "tried": _only_on_record,
    "noted": _only_on_record,
}
