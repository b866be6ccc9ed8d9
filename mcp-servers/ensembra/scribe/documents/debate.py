"""What was asked, and what the team and the user decided about it."""

from __future__ import annotations

import re

from ensembra.pipeline.deliberation import consensus, plan, reuse
from ensembra.pipeline.deliberation.consensus import Tally
from ensembra.pipeline.model.records import Step, Vote
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.scribe.formats.blocks import (
    Block,
    Item,
    Line,
    Paragraph,
    Verbatim,
    badge,
    bullets,
    code,
    joined,
    prose,
    section,
    strong,
    table,
)
from ensembra.text import one_line

_LONGEST_QUESTION = 600
_SENTENCE_END = r"(?<=[.?])\s"


def request(state: State) -> list[Block]:
    """Returns the request, verbatim if it has several lines: those often hold code or a trace."""
    if "\n" in state.request:
        return section("Request", [Verbatim(state.request)])
    return section("Request", prose(state.request))


def decision_section(state: State) -> list[Block]:
    """Returns the plan, what was turned down for it, and the code that it reuses."""
    blocks = [*decision(state), *alternatives(state)]
    if state.plan:
        lines = reuse_lines(reused(state), plan.missed_reuse(state))
        for symbol, declined in plan.declined_reuse(state).items():
            why = f" ({declined.place}). {one_line(declined.reason)}"
            lines.append(["Considered and not reused: ", code(symbol), why])
        blocks += section("Reuse", bullets(lines), level=3)
    return section("Decision", blocks)


def decision(state: State) -> list[Block]:
    """Returns the plan that the work was held to."""
    if not state.plan:
        return []
    draft = plan.draft(state)
    if state.plan["by"] == "user":
        lead = "The plan as you revised it:" if draft else "The plan as you wrote it:"
        return [Paragraph(lead), Verbatim(state.plan["text"])]
    return [*prose(draft["decision"]), *bullets(map(_step, draft["steps"]), numbered=True)]


def _step(step: Step) -> Line:
    line: list[Line] = [step["action"]]
    if step["files"]:
        line += [" (", joined(map(code, step["files"])), ")"]
    return line


def alternatives(state: State) -> list[Block]:
    turned_down = plan.draft(state).get("alternatives", ())
    return section("Alternatives turned down", bullets(turned_down), level=3)


def reused(state: State) -> dict[str, str]:
    """Returns the real candidates that a seat builds on, less those missed or turned down."""
    proposals = consensus.proposals(state)
    takers = {role: each for role, each in proposals.items() if reuse.builds_on_existing_code(each)}
    taken = reuse.real_candidates(takers)
    left = {*plan.missed_reuse(state), *plan.declined_reuse(state)} if taken else set()
    return {symbol: place for symbol, place in taken.items() if symbol not in left}


def reuse_lines(taken: dict[str, str], missed: dict[str, str]) -> list[Line]:
    """Returns a line for each group, empty if it is. Both give a symbol's place by its name."""
    return [_symbols("Taken: ", taken), _symbols("Missed: ", missed)]


def _symbols(label: str, places: dict[str, str]) -> Line:
    if not places:
        return ""
    return [label, joined([code(symbol), f" ({place})"] for symbol, place in places.items())]


def dissent(state: State) -> list[Block]:
    """Returns what was said against the work, with what still stands first."""
    if not state.plan:
        return []
    concerns = plan.responses(state)
    answered = [_concern(each) for each in concerns if each.resolution == "answered"]
    standing = [_concern(each) for each in concerns if each.resolution == "dissent"]
    ratifying = state.last(Stage.RATIFY)
    if ratifying:
        for role, text in consensus.points_against(state, ratifying):
            standing.append(Item([strong(role), f", on the plan: {text}"]))
    return [
        *section("Dissent", bullets(standing)),
        *section("Concerns answered", bullets(answered)),
    ]


def _concern(concern: plan.AnsweredConcern) -> Item:
    return Item([strong(concern.role), f": {concern.text}"], bullets([concern.answer]))


def votes(state: State) -> list[Block]:
    """Returns each seat's stance in each round, and the signatures."""
    if not state.mode.edits:
        return []
    rounds = [visit for visit in state.all(*consensus.ROUNDS) if visit.answers]
    tallies = [consensus.tally(state, visit) for visit in rounds]
    if tallies:
        return section("Votes", _stances(state, tallies), _signatures(state, tallies))
    if state.plan:
        return section("Votes", prose("No vote was held, so no consensus is claimed."))
    return []


def _stances(state: State, tallies: list[Tally]) -> list[Block]:
    rows: list[list[Line]] = []
    for role in state.preset["seats"]:
        rows.append([role, *(_stance(tally, role) for tally in tallies)])
    rows.append([strong("Consensus"), *(_rate(state, tally) for tally in tallies)])
    return table(["Seat", *(tally.round for tally in tallies)], rows)


def _stance(tally: Tally, role: str) -> Line:
    stance = tally.stances[role]
    return badge("no answer" if stance == "failed" else stance)


def _rate(state: State, tally: Tally) -> Line:
    if tally.rate is None:
        return "no quorum"
    return [strong(f"{consensus.percent(state, tally)}%"), f" ({tally.voters})"]


def _signatures(state: State, tallies: list[Tally]) -> list[Block]:
    """Returns who signed whose proposal, in the last round that had signatures."""
    signed_rounds = [tally.signatures for tally in tallies if tally.signatures]
    if not signed_rounds:
        return []
    by_signer = signed_rounds[-1]
    seats = state.preset["seats"]
    voted_on = {author for given in by_signer.values() for author in given}
    authors = [role for role in seats if role in voted_on]
    rows = [_signers_row(role, by_signer[role], authors) for role in seats if role in by_signer]
    overridden: list[Line] = [
        ["Reuse-First turned the signatures on ", strong(role), f" to disagree. {why}"]
        for role, why in consensus.objections(state).items()
    ]
    matrix = table(["Signer ↓ proposal →", *authors], rows)
    return section("Signatures in R2", matrix, bullets(overridden), level=3)


def _signers_row(signer: str, given: dict[str, Vote], authors: list[str]) -> list[Line]:
    return [signer, *(badge(given[author]) if author in given else "" for author in authors)]


def overrulings(state: State) -> list[str]:
    """Returns the record of each time that the user overruled the gate."""
    return [visit.detail["overruled"] for visit in state.visits if "overruled" in visit.detail]


def user_decisions(state: State) -> list[Block]:
    """Returns what the user decided, and apart from that what was answered with nobody there."""
    questions = {event["key"]: event["text"] for event in state.events if event["kind"] == "asked"}
    own: list[Line] = [*overrulings(state)]
    automatic: list[Line] = []
    for key, decided in state.decisions.items():
        question = questions[key]
        # Most questions go on to list their choices. The planner's are all needed to make sense of
        # the answer.
        if decided["choice"] != "answer":
            question = re.split(_SENTENCE_END, question)[0]
        note = f": {decided['note']}" if decided["note"] else ""
        lines = automatic if decided.get("unattended") else own
        lines.append(
            [one_line(question, _LONGEST_QUESTION), " → ", strong(decided["choice"]), note]
        )
    return [
        *section("Your decisions", bullets(own)),
        *section("Answered automatically, with nobody there to ask", bullets(automatic)),
    ]
