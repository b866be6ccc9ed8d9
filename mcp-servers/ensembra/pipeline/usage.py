"""What a run has spent."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ensembra.pipeline.model.state import State

if TYPE_CHECKING:
    from ensembra.pipeline.model.events import Event
    from ensembra.pipeline.model.records import By

CHARS_PER_TOKEN = 4
_AROUND_A_BRIEF = 3_200  # tokens in each request: the tools, the host's own prompt and the schema


def calls(state: State) -> list[By]:
    return calls_among(state.events)


def calls_among(events: Iterable[Event]) -> list[By]:
    """Returns the record of every call that was answered, or that failed after using tokens."""
    return latest(filter(None, map(spent_by, events)))


def calls_between(events: list[Event], start: float, end: float) -> list[By]:
    """Returns the calls first recorded in this time. A later correction does not move one."""
    earlier = {by.get("agent") for by in calls_among(each for each in events if each["at"] < start)}
    within = calls_among(each for each in events if start <= each["at"] < end)
    final = {by["agent"]: by for by in calls_among(events) if "agent" in by}
    return [
        final[by["agent"]] if "agent" in by else by
        for by in within
        if "agent" not in by or by["agent"] not in earlier
    ]


def latest(records: Iterable[By]) -> list[By]:
    """Returns the records, with one for each sub-agent, in which its later figures stand."""
    merged: dict[str | int, By] = {}
    for place, by in enumerate(records):
        key = by.get("agent") or place
        merged[key] = {**merged[key], **by} if key in merged else by
    return list(merged.values())


def spent_by(event: Event) -> By | None:
    """Returns the event's record of a call, if it has one that used tokens."""
    if event["kind"] == "answered" or event["kind"] == "tried" or event["kind"] == "used":
        return event["by"] if is_spending(event["by"]) else None
    return None


def is_spending(by: By) -> bool:
    return bool(by.get("tokens_in") or by.get("tokens_out"))


def is_claude(link: str) -> bool:
    """Returns whether the link draws on the Claude account, as sub-agents and `claude -p` do."""
    return link.startswith("claude")


def tokens(records: Iterable[By]) -> int:
    return sum(record.get("tokens_in", 0) + record.get("tokens_out", 0) for record in records)


def cached(records: Iterable[By]) -> int:
    """Returns how many of the tokens were read from a provider's cache."""
    return sum(record.get("cache_read", 0) for record in records)


def is_estimated(records: Iterable[By]) -> bool:
    return any(record.get("estimated") for record in records)


def off_claude(records: Iterable[By]) -> list[By]:
    return [record for record in records if not is_claude(record["link"])]


def read_by_a_sub_agent(brief: int, fetches_it: bool = False) -> int:
    """Returns a guess at the input of a sub-agent that opens no file, from its brief's tokens.

    Without hooks it makes three requests: to fetch the brief, to answer, and to say so.
    """
    if fetches_it:
        return 3 * _AROUND_A_BRIEF + 2 * brief
    return _AROUND_A_BRIEF + brief
