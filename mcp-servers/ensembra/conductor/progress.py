"""The line that the user sees for an event, if it deserves one."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.json_schema import Json
from ensembra.pipeline import headline
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import Signal
from ensembra.text import counted, one_line

_QUIET_TOPICS = ("skipped",)  # true of most machines on every run, so kept for the report


def lines(state: State, events: Iterable[Json], brief: bool = False) -> list[str]:
    """`brief` is for the main model, which pays for every byte: a round's seats share one line."""
    said: list[str] = []
    seats: dict[str, list[str]] = {}
    for event in events:
        if brief and event["kind"] == "answered":
            seats.setdefault(_gist(event), []).append(Call(*event["call"]).seat)
            continue
        line = _line(state, event)
        if line:
            said += [*_grouped(seats), line]
            seats = {}
    return said + _grouped(seats)


def _grouped(seats: dict[str, list[str]]) -> list[str]:
    return (
        ["; ".join(f"{', '.join(names)}: {gist}" for gist, names in seats.items())] if seats else []
    )


def _gist(event: Json) -> str:
    body = event["body"]
    found = counted(len(body["findings"]), "finding") if body.get("findings") else ""
    return ", ".join(filter(None, [body.get("stance") or body.get("verdict"), found])) or "done"


def _line(state: State, event: Json) -> str | None:
    kind = event["kind"]
    seat = Call(*event["call"]).seat if "call" in event else ""
    if kind == "answered":
        by = event["by"]
        return f"{seat}: {_gist(event)} ({one_line(by['link'] + ' ' + by['model'], 60)}, {by['seconds']:.0f} s)"
    if kind == "tried":
        return f"{seat}: {event['by']['link']} failed ({one_line(event['fault'], 100)})"
    if kind == "failed":
        return f"{seat}: no answer ({one_line(event['reason'], 160)})"
    if kind == "noted" and event["topic"] not in _QUIET_TOPICS:
        return one_line(event["text"])
    if kind == "worked" and event["name"] == "team" and "preset" in event["facts"]:
        return _team(state, event["facts"])
    if kind == "worked" and event["name"] == "measure":
        checks = [
            f"{one_line(check['command'], 40)} {check['status']}"
            for check in event["facts"]["checks"]
        ]
        return (
            "; ".join([f"{counted(len(event['facts']['files']), 'file')} changed", *checks]) + "."
        )
    if (
        kind == "moved"
        and state.mode == "change"
        and event["signal"] not in (Signal.CANCELLED, Signal.REDO)
    ):
        visit = state.visits[event["visit"]]
        count = consensus.tally(state, visit) if visit.stage in consensus.ROUNDS else None
        return (
            f"{count.round}: {consensus.percent(state, count)}% agree."
            if count and count.rate
            else None
        )
    return None


def _team(state: State, facts: Json) -> str:
    places: dict[str, list[str]] = {}
    for role, place in facts["seating"].items():
        places.setdefault(place, []).append(role)
    fewest, most = facts["calls"]
    calls = counted(most, "call") if fewest == most else f"{fewest}-{most} calls"
    seating = "; ".join(f"{place}: {', '.join(roles)}" for place, roles in places.items())
    reason = f" {one_line(facts['reason'], 200)}" if facts["reason"] else ""
    subject = f" of {headline.reviewed(state)}" if facts["preset"]["mode"] == "review" else ""
    return f"{facts['preset']['name']}{subject}, {facts['depth']} depth, about {calls}.{reason}\nSeats: {seating}."
