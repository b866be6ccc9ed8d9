"""What was asked, and what the team and the user decided about it."""

from __future__ import annotations

import re

from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import consensus, plan, reuse
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.scribe.formats.blocks import (
    Block,
    Item,
    Line,
    Paragraph,
    Verbatim,
    bullets,
    code,
    joined,
    mark,
    prose,
    section,
    strong,
    table,
)
from ensembra.text import counted, one_line


def request(state: State) -> list[Block]:
    """A request of several lines often holds code or a trace, so its layout is kept."""
    return section(
        "Request", [Verbatim(state.request)] if "\n" in state.request else prose(state.request)
    )


def decision(state: State) -> list[Block]:
    """The plan that the work was held to."""
    if not state.plan:
        return []
    drafted = plan.draft(state)
    if state.plan["by"] == "user":
        return [
            Paragraph(f"The plan as you {'revised' if drafted else 'wrote'} it:"),
            Verbatim(state.plan["text"]),
        ]
    steps: list[Line] = [
        [step["action"], [" (", joined(map(code, step["files"])), ")"] if step["files"] else ""]
        for step in drafted["steps"]
    ]
    return [*prose(drafted["decision"]), *bullets(steps, numbered=True)]


def alternatives(state: State, level: int = 3) -> list[Block]:
    return section(
        "Alternatives turned down", bullets(plan.draft(state).get("alternatives", ())), level=level
    )


def reused(state: State) -> dict[str, str]:
    """The real candidates that a seat chose to reuse or extend, less those that another passed over."""
    takers = {
        role: body
        for role, body in consensus.proposals(state).items()
        if body.get("reuse_analysis", {}).get("decision") in ("reuse", "extend")
    }
    missed = plan.missed_reuse(state)
    return {
        symbol: place
        for symbol, place in reuse.real_candidates(takers).items()
        if symbol not in missed
    }


def reuse_lines(taken: dict[str, str], missed: dict[str, str]) -> list[Block]:
    return bullets(
        [label, joined([code(symbol), f" ({place})"] for symbol, place in symbols.items())]
        for label, symbols in (("Taken: ", taken), ("Missed: ", missed))
        if symbols
    )


def planned(state: State) -> list[Block]:
    existing = section("Reuse", reuse_lines(reused(state), plan.missed_reuse(state)), level=3)
    return section("Decision", decision(state), alternatives(state), existing if state.plan else [])


def dissent(state: State) -> list[Block]:
    """What was said against the work, with what still stands first."""
    if not state.plan:
        return []
    ratified = state.last(Stage.RATIFY)
    against = consensus.points_against(state, ratified) if ratified else []
    replies = plan.responses(state)
    standing: list[Line | Item] = [
        _concern(reply) for reply in replies if reply.resolution == "dissent"
    ]
    standing += [[strong(role), f", on the plan: {text}"] for role, text in against]
    answered = [_concern(reply) for reply in replies if reply.resolution == "answered"]
    return [
        *section("Dissent", bullets(standing)),
        *section("Concerns answered", bullets(answered)),
    ]


def _concern(reply: Json) -> Item:
    return Item([strong(reply.role), f": {reply.text}"], bullets([reply.answer]))


def votes(state: State) -> list[Block]:
    if not state.mode.edits:
        return []
    counts = [
        consensus.tally(state, visit) for visit in state.all(*consensus.ROUNDS) if visit.answers
    ]
    if not counts:
        return (
            section("Votes", prose("No vote was held, so no consensus is claimed."))
            if state.plan
            else []
        )
    rows: list[list[Line]] = [
        [role, *(mark(count.stances[role].replace("failed", "no answer")) for count in counts)]
        for role in state.preset["seats"]
    ]
    rows.append([strong("Consensus"), *(_rate(state, count) for count in counts)])
    return section(
        "Votes",
        table(["Seat", *(count.round for count in counts)], rows),
        _signatures(state, counts),
    )


def _rate(state: State, count: consensus.Tally) -> Line:
    if not count.rate:
        return "no quorum"
    return [strong(f"{consensus.percent(state, count)}%"), f" ({counted(count.models, 'model')})"]


def _signatures(state: State, counts: list[consensus.Tally]) -> list[Block]:
    signed = next((count.signatures for count in reversed(counts) if count.signatures), {})
    authors = [
        role for role in state.preset["seats"] if any(role in row for row in signed.values())
    ]
    rows: list[list[Line]] = [
        [
            signer,
            *(
                mark(signed[signer][author]) if author in signed[signer] else ""
                for author in authors
            ),
        ]
        for signer in state.preset["seats"]
        if signer in signed
    ]
    forced: list[Line] = [
        ["Reuse-First turned the signatures on ", strong(role), f" to disagree. {why}"]
        for role, why in consensus.objections(state).items()
    ]
    matrix = table(["Signer ↓ proposal →", *authors], rows)
    return section("Signatures in R2", matrix, bullets(forced), level=3) if rows else []


def user_decisions(state: State) -> list[Line]:
    asked = {event["key"]: event["text"] for event in state.events if event["kind"] == "asked"}
    said: list[Line] = [
        visit.detail["overruled"] for visit in state.visits if "overruled" in visit.detail
    ]
    for key, made in state.decisions.items():
        # Most questions go on to list their choices. The planner's are all needed to make sense of the answer.
        question = (
            asked[key] if made["choice"] == "answer" else re.split(r"(?<=[.?])\s", asked[key])[0]
        )
        said.append(
            [
                one_line(question, 600),
                " → ",
                strong(made["choice"]),
                made["note"] and f": {made['note']}",
            ]
        )
    return said
