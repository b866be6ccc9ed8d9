"""What a run has spent, and what it is likely to."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.pipeline.model.state import State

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


def tokens_for_a_call(settings: Json) -> int:
    """A guess before any brief exists: a full snapshot, the prompts around it, and the answer."""
    return int(settings["scan.budget"]) // CHARS_PER_TOKEN + 2_000


def estimate(preset: Json, depth: str) -> tuple[int, int]:
    """The fewest and the most calls with no rework, if the diff or the scope fits one brief."""
    seats, auditors = len(preset["seats"]), len(preset["auditors"])
    if preset["mode"] == "review":
        return auditors + 1, auditors + 1
    if preset["mode"] != "change":
        total = seats + (preset["mode"] == "analysis" and depth != "quick")
        return total, total
    if depth == "quick":
        return 2, 2
    fewest, signing = seats + auditors + 3, seats * ("R2" in preset["rounds"])
    return fewest + signing * (depth == "full"), fewest + signing
