"""Who really answered, at what cost, and why any link was passed over. It all comes from the server's own record."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.pipeline import headline, usage
from ensembra.pipeline.model.state import State
from ensembra.scribe.formats.blocks import Block, Line, bullets, mark, prose, section, table
from ensembra.text import duration, one_line


def source(by: Json) -> str:
    link, model = by["link"], by["model"]
    return (
        "by hand"
        if link == "hand"
        else str(model)
        if model.startswith(f"{link}-")
        else f"{link} {model}".strip()
    )


def tokens(records: list[Json]) -> str:
    """`≈` marks a sum with an estimate in it: the host does not tell what a sub-agent used."""
    total = usage.tokens(records)
    return f"{'≈' * any(by.get('estimated') for by in records)}{total:,}" if total else ""


def off_claude(records: list[Json]) -> int:
    """The percentage of tokens that other providers took."""
    return (
        100
        * usage.tokens([by for by in records if not usage.is_claude(by["link"])])
        // usage.tokens(records)
    )


def failure(tried: Json) -> str:
    return f"{source(tried['by'])} failed: {one_line(tried['fault'], 200)}"


def incidents(state: State) -> list[Block]:
    """What went wrong is said once, with the seats that it happened to."""
    met = []
    for event in state.events:
        if event["kind"] == "tried":
            met.append((event["call"][0], failure(event)))
        elif event["kind"] == "failed":
            met.append((event["call"][0], f"no answer: {one_line(event['reason'], 300)}"))
        elif event["kind"] == "released":
            met.append((event["call"][0], f"dispatched again: {event['reason']}"))
        elif event["kind"] == "answered" and event["by"].get("dropped"):
            left_out = one_line(", ".join(event["by"]["dropped"]), 200)
            met.append((event["call"][0], f"left out to fit {source(event['by'])}: {left_out}"))
    roles: dict[str, dict[str, None]] = {}
    for role, what in met:
        roles.setdefault(what, {})[role] = None
    notes = [event["text"] for event in state.events if event["kind"] == "noted"]
    lines = [f"{', '.join(names)}: {what}" for what, names in roles.items()]
    return section("Fallbacks and notes", bullets(lines + notes), level=3)


def answered(state: State) -> list[Block]:
    groups: dict[tuple[str, str, bool], list[Json]] = {}
    for event in state.events:
        if event["kind"] == "answered":
            by = event["by"]
            groups.setdefault(
                (event["call"][0], source(by), by.get("attested") is False), []
            ).append(by)
    roles = [role for role, _, _ in groups]
    rows: list[list[Line]] = [
        [
            role,
            [who, [", ", mark("unattested")] if unattested else ""],
            str(len(records)),
            duration(sum(by["seconds"] for by in records)),
            tokens(records),
        ]
        for (role, who, unattested), records in sorted(
            groups.items(), key=lambda group: roles.index(group[0][0])
        )
    ]
    caveat = "Unattested: no hook confirmed which agent gave the answer." * any(
        key[2] for key in groups
    )
    header = ["Seat", "Answered by", "Calls", "Time", "Tokens"]
    return [*table(header, rows, figures=3), *prose(f"{headline.spending(state)} {caveat}")]
