"""What a run has spent, and what it is likely to."""

from __future__ import annotations

from ensembra.pipeline.state import State
from ensembra.pipeline.steps import Json

CHARS_PER_TOKEN = 4


def calls(state: State) -> list[Json]:
    """The record of every model call that was answered, or that failed after it had used tokens."""
    spent = [event["by"] for event in state.events if event["kind"] in ("answered", "tried")]
    return list(filter(is_spending, spent))


def is_spending(by: Json) -> bool:
    return bool(by.get("tokens_in") or by.get("tokens_out"))


def is_claude(link: str) -> bool:
    """Sub-agents and `claude -p` draw on one account."""
    return link.startswith("claude")


def tokens(records: list[Json]) -> int:
    return sum(record.get("tokens_in", 0) + record.get("tokens_out", 0) for record in records)


def estimate(preset: Json, depth: str, parts: int = 1) -> tuple[int, int]:
    """The fewest and the most calls with no rework."""
    seats, auditors = len(preset["seats"]), len(preset["auditors"])
    if preset["mode"] == "review":
        return auditors + 1, auditors + 1
    if preset["mode"] != "change":
        total = seats * parts + (preset["mode"] == "analysis" and depth != "quick")
        return total, total
    if depth == "quick":
        return 2, 2
    fewest, signing = seats + auditors + 3, seats * ("R2" in preset["rounds"])
    return fewest + signing * (depth == "full"), fewest + signing
