"""Who really answered, at what cost, and why any link was passed over. It all comes from the server's own record."""

from __future__ import annotations

from ensembra.pipeline import summary, usage
from ensembra.pipeline.state import State
from ensembra.pipeline.steps import Json
from ensembra.scribe.blocks import Block, Line, bullets, mark, prose, section, table
from ensembra.text import duration, one_line


def source(by: Json) -> str:
    return "by hand" if by["link"] == "hand" else f"{by['link']} {by['model']}".strip()


def tokens(records: list[Json]) -> str:
    """`~` marks a sum with an estimate in it: the host does not tell what a sub-agent used."""
    total = usage.tokens(records)
    return f"{'~' * any(by.get('estimated') for by in records)}{total:,}" if total else ""


def fallbacks(state: State) -> list[tuple[str, str]]:
    """Each failed attempt: the role, and what went wrong."""
    tried = [event for event in state.events if event["kind"] == "tried"]
    return [(event["call"][0], f"{source(event['by'])} failed: {one_line(event['fault'], 200)}") for event in tried]


def _incidents(state: State) -> list[str]:
    met = fallbacks(state)
    for event in state.events:
        if event["kind"] == "failed":
            met.append((event["call"][0], f"No answer: {one_line(event['reason'], 300)}"))
        elif event["kind"] == "released":
            met.append((event["call"][0], f"Dispatched again: {event['reason']}"))
        elif event["kind"] == "answered" and event["by"].get("dropped"):
            left_out = one_line(", ".join(event["by"]["dropped"]), 200)
            met.append((event["call"][0], f"Left out to fit {source(event['by'])}: {left_out}"))
    roles: dict[str, dict[str, None]] = {}
    for role, what in met:
        roles.setdefault(what, {})[role] = None
    notes = [event["text"] for event in state.events if event["kind"] == "noted"]
    return [f"{what.rstrip('.')} ({', '.join(names)})" for what, names in roles.items()] + notes


def answered(state: State, title: str = "Who answered") -> list[Block]:
    groups: dict[tuple[str, str, bool], list[Json]] = {}
    for event in state.events:
        if event["kind"] == "answered":
            by = event["by"]
            groups.setdefault((event["call"][0], source(by), by.get("attested") is False), []).append(by)
    rows: list[list[Line]] = [
        [
            role,
            [who, [", ", mark("unattested")] if unattested else ""],
            str(len(records)),
            duration(sum(by["seconds"] for by in records)),
            tokens(records),
        ]
        for (role, who, unattested), records in groups.items()
    ]
    caveat = "Unattested: no hook confirmed which agent gave the answer." * any(key[2] for key in groups)
    return section(
        title,
        table(["Seat", "Answered by", "Answers", "Time", "Tokens"], rows, figures=3),
        prose(f"{summary.spending(state)} {caveat}"),
        section("Fallbacks and notes", bullets(_incidents(state)), level=3),
    )
