"""Who really answered, at what cost, and why any link was passed over.

It all comes from the server's own record.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ensembra.pipeline import headline, usage
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.state import State
from ensembra.providers import HAND
from ensembra.scribe.formats.blocks import Block, Line, badge, bullets, prose, section, table
from ensembra.text import duration, one_line

if TYPE_CHECKING:  # building the records' classes would slow the start of `show` and `report`
    from ensembra.pipeline.model.events import CallEvent, Tried

TOKEN_COLUMNS = ("Tokens", "Input", "Cache read", "Cache write", "Output")
_LONGEST_FAULT = 200
_LONGEST_REASON = 300
_LONGEST_LIST_OF_SECTIONS = 200


class _Answerer(NamedTuple):
    """What the calls in one row of the table have in common."""

    role: str
    source: str
    is_unattested: bool


def source(by: By) -> str:
    """Returns the link and the model, without the link if the model's name begins with it."""
    link = by["link"]
    model = by["model"]
    if link == HAND:
        return "by hand"
    if model.startswith(f"{link}-"):
        return model
    return f"{link} {model}".strip()


def tokens(records: Sequence[By]) -> str:
    """Returns the sum for display, after `≈` if it has an estimate in it."""
    return _figure(usage.tokens(records), records)


def token_cells(records: Sequence[By]) -> list[str]:
    """Returns the cells under `TOKEN_COLUMNS`. The first is the sum of the others."""
    read = usage.cached(records)
    written = sum(by.get("cache_write", 0) for by in records)
    output = sum(by.get("tokens_out", 0) for by in records)
    fresh = usage.tokens(records) - read - written - output
    return [tokens(records), *(_figure(part, records) for part in (fresh, read, written, output))]


def _figure(number: int, records: Sequence[By]) -> str:
    if not number:
        return ""
    return f"≈{number:,}" if usage.is_estimated(records) else f"{number:,}"


def percent_off_claude(records: Sequence[By]) -> int:
    """Returns the share of the tokens that other providers took."""
    return 100 * usage.tokens(usage.off_claude(records)) // usage.tokens(records)


def failure(tried: Tried) -> str:
    return f"{source(tried['by'])} failed: {one_line(tried['fault'], _LONGEST_FAULT)}"


def role_of(event: CallEvent) -> str:
    return event["call"][0]


def incidents(state: State) -> list[Block]:
    """Returns each mishap once, with the seats that it happened to, and then the notes."""
    roles_by_mishap: dict[str, list[str]] = {}
    for role, mishap in _mishaps(state):
        roles = roles_by_mishap.setdefault(mishap, [])
        if role not in roles:
            roles.append(role)
    lines = [f"{', '.join(roles)}: {mishap}" for mishap, roles in roles_by_mishap.items()]
    notes = [event["text"] for event in state.events if event["kind"] == "noted"]
    return section("Fallbacks and notes", bullets(lines + notes), level=3)


def _mishaps(state: State) -> Iterator[tuple[str, str]]:
    """Yields a role and what happened to its call, for everything that went wrong."""
    for event in state.events:
        if event["kind"] == "tried":
            yield role_of(event), failure(event)
        elif event["kind"] == "failed":
            yield role_of(event), f"no answer: {one_line(event['reason'], _LONGEST_REASON)}"
        elif event["kind"] == "released":
            yield role_of(event), f"dispatched again: {event['reason']}"
        elif event["kind"] == "answered" and event["by"].get("dropped"):
            dropped = one_line(", ".join(event["by"]["dropped"]), _LONGEST_LIST_OF_SECTIONS)
            yield role_of(event), f"left out to fit {source(event['by'])}: {dropped}"


def who_answered(state: State) -> list[Block]:
    """Returns a table of the calls by seat and model, and the run's total."""
    calls = _calls_by_answerer(state)
    roles = [answerer.role for answerer in calls]
    answerers = sorted(calls, key=lambda answerer: roles.index(answerer.role))
    rows = [_row(answerer, calls[answerer]) for answerer in answerers]
    caveat = ""
    if any(answerer.is_unattested for answerer in answerers):
        caveat = "Unattested: no hook confirmed which agent gave the answer."
    header = ["Seat", "Answered by", "Calls", "Time", *TOKEN_COLUMNS]
    unanswered = _spent_without_an_answer(state)
    if unanswered:
        rows.append(["", "no answer", str(len(unanswered)), "", *token_cells(unanswered)])
    figures = table(header, rows, numeric=2 + len(TOKEN_COLUMNS))
    return [*figures, *prose(f"{headline.spending(state)} {caveat}")]


def _spent_without_an_answer(state: State) -> list[By]:
    """Returns the failed attempts, and the sub-agents that ended or died without answering."""
    answered = {event["by"].get("agent") for event in state.events if event["kind"] == "answered"}
    others = usage.calls_among(event for event in state.events if event["kind"] != "answered")
    return [by for by in others if "agent" not in by or by["agent"] not in answered]


def _calls_by_answerer(state: State) -> dict[_Answerer, list[By]]:
    calls: dict[_Answerer, list[By]] = {}
    for event in state.events:
        if event["kind"] == "answered":
            by = event["by"]
            # Only a sub-agent's answer has this field at all.
            is_unattested = by.get("attested") is False
            calls.setdefault(_Answerer(role_of(event), source(by), is_unattested), []).append(by)
    return calls


def _row(answerer: _Answerer, records: list[By]) -> list[Line]:
    who: list[Line] = [answerer.source]
    if answerer.is_unattested:
        who += [", ", badge("unattested")]
    took = duration(sum(by["seconds"] for by in records))
    return [answerer.role, who, str(len(records)), took, *token_cells(records)]
