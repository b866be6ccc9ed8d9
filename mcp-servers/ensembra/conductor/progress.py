"""The line that the user sees for an event, if it deserves one."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.conductor.calls.kinds.table import KINDS
from ensembra.pipeline import result
from ensembra.pipeline.audit import checks
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.events import Answered, Event, Moved, Worked
from ensembra.pipeline.model.facts import MeasureFacts, TeamFacts
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Answer, Call
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.request import seating
from ensembra.text import counted, one_line, some

_QUIET_TOPICS = ("skipped",)  # true of most machines on every run, so kept for the report
_PHASES = {
    "Gather": (Stage.TRIAGE, Stage.TERMS),
    "Audit": (Stage.AUDIT, Stage.FINAL),
    "Document": (Stage.DOCUMENT,),
}


def label(call: Call) -> str:
    """Returns the line that the host shows for a seat's agent."""
    return f"{call.seat} {KINDS[call.kind].doing}"


def status(state: State) -> str:
    """Returns where a run is, for the user alone: the phase, who is at work, and the checks."""
    visit = state.visit
    phase = next((name for name, stages in _PHASES.items() if state.stage in stages), "Deliberate")
    working = [call.seat for call in visit.tickets if not visit.is_settled(call)]
    parts = [f"Ensembra, {phase}: {', '.join(working)}."]
    counts = checks.in_counts(checks.current(state)["checks"])
    if counts:
        parts.append(f"Checks: {counts}.")
    if checks.are_pending(state):
        parts.append("The tests are running.")
    return " ".join(parts)


def lines(state: State, events: Iterable[Event]) -> list[str]:
    return list(filter(None, (_line(state, event) for event in events)))


def short_lines(state: State, events: Iterable[Event]) -> list[str]:
    """Returns the lines for the main model, which pays for every byte: a round shares one."""
    said: list[str] = []
    answers: list[Answered] = []
    for event in events:
        if event["kind"] == "answered":
            answers.append(event)
            continue
        line = _line(state, event)
        if line:
            said += [_round(answers), line]
            answers = []
    return list(filter(None, [*said, _round(answers)]))


def _round(answers: list[Answered]) -> str:
    seats: dict[str, list[str]] = {}
    for event in answers:
        seats.setdefault(_gist(event), []).append(Call(*event["call"]).seat)
    return "; ".join(f"{', '.join(names)}: {gist}" for gist, names in seats.items())


def _gist(event: Answered) -> str:
    answer = Answer(Call(*event["call"]), event["body"], event["by"], event["at"])
    parts = [answer.position] if answer.position else []
    if answer.opinion.get("findings"):
        parts.append(counted(len(answer.opinion["findings"]), "finding"))
    return ", ".join(parts) or "done"


def _line(state: State, event: Event) -> str | None:
    if event["kind"] == "answered":
        by = event["by"]
        who = one_line(f"{by['link']} {by['model']}", 60)
        return f"{Call(*event['call']).seat}: {_gist(event)} ({who}, {by['seconds']:.0f} s)"
    if event["kind"] == "tried":
        fault = one_line(event["fault"], 100)
        return f"{Call(*event['call']).seat}: {event['by']['link']} failed ({fault})"
    if event["kind"] == "failed":
        return f"{Call(*event['call']).seat}: no answer ({one_line(event['reason'], 160)})"
    if event["kind"] == "noted" and event["topic"] not in _QUIET_TOPICS:
        return one_line(event["text"])
    if event["kind"] == "worked":
        return _work(state, event)
    if event["kind"] == "moved":
        return _vote(state, event)
    return None


def _work(state: State, event: Worked) -> str | None:
    if event["name"] == "team" and state.has_team:
        return _team(state, state.facts["team"])
    if event["name"] == "measure":
        return _measured(state.visits[event["visit"]].facts["measure"])
    if event["name"] == "verify":
        return f"Checks: {checks.in_counts(state.facts['verify']['checks'])}."
    return None


def _team(state: State, team: TeamFacts) -> str:
    subject = f" of {result.what_is_reviewed(state)}" if state.mode.reviews else ""
    fewest, most = team["calls"]
    calls = counted(most, "call") if fewest == most else f"{fewest}-{most} calls"
    depth = seating.depth_in_words(team["depth"], state.options)
    opening = f"{team['preset']['name']}{subject}, {depth}, about {calls}."
    if "earlier" in state.options:
        opening += f" It goes on from run {state.options['earlier']['run']}."
    if team["reason"]:
        opening += f" {one_line(team['reason'], 200)}"
    roles_by_place: dict[str, list[str]] = {}
    for role, place in team["seating"].items():
        roles_by_place.setdefault(place, []).append(role)
    seats = "; ".join(f"{place}: {', '.join(roles)}" for place, roles in roles_by_place.items())
    return "\n".join(filter(None, [state.options.get("comparing"), opening, f"Seats: {seats}."]))


def _measured(facts: MeasureFacts) -> str:
    parts = [f"{counted(len(facts['files']), 'file')} changed", checks.in_counts(facts["checks"])]
    pending = [checks.name_of(check) for check in facts["checks"] if check["status"] == "pending"]
    if pending and not any(check["status"] == "broken" for check in facts["checks"]):
        parts.append(f"{some(pending)} will go on during the audit")
    return "; ".join(filter(None, parts)) + "."


def _vote(state: State, event: Moved) -> str | None:
    """Returns the rate of the round that the move ends, if that round counts."""
    visit = state.visits[event["visit"]]
    is_round = state.mode.edits and visit.stage in consensus.ROUNDS
    if not is_round or event["signal"] in (Signal.CANCELLED, Signal.REDO):
        return None
    count = consensus.tally(state, visit)
    if count.rate is None:
        return None
    rate = f"{count.round}: {consensus.percent(state, count)}% agree."
    return " ".join([rate, *consensus.abstentions(visit)])
