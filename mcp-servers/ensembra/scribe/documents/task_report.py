"""The task report: the verdict, what is left to do, and then how it came about."""

from __future__ import annotations

import time

from ensembra.json_schema import Json
from ensembra.pipeline import headline, result
from ensembra.pipeline.flow import DOCUMENT
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.scribe.documents import audit_section, debate, provenance
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Line,
    Paragraph,
    bullets,
    code,
    joined,
    prose,
    section,
    strong,
)
from ensembra.text import duration

UNVERIFIED = "Unverified. Your Ensembra did not write this journal, or it has been edited. Trust nothing below."
# What reading a journal can raise, when it folds but holds values that Ensembra would never write.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_WAYS_ON = {
    "halted": "To go ahead anyway: `ensembra resume {} --overrule`",
    "unreviewed": "This is neither a pass nor a fail. To try again: `ensembra resume {}`",
    "failed": "Fix what blocked it, then: `ensembra review`",
    "planned": "To carry it out: `ensembra resume {}`",
    None: "To go on: `ensembra resume {}`",
}


def written(state: State) -> Json:
    """The scribe's prose. There is none if the scribe failed, or was not worth a call."""
    return (
        state.ending.answers[DOCUMENT].prose
        if state.ending and DOCUMENT in state.ending.answers
        else {}
    )


def ending(state: State) -> Json:
    return state.ending.detail if state.ending else {}


def started(state: State, form: str = "%Y-%m-%d") -> str:
    return time.strftime(form, time.localtime(state.events[0]["at"]))


def way_on(state: State) -> str:
    if state.outcome == "failed" and not audit_section.measured(state).get("files"):
        return ""
    return _WAYS_ON.get(state.outcome, "").format(state.id)


def verdict(state: State, genuine: bool = True) -> str:
    return headline.headline(state) if genuine else UNVERIFIED


def particulars(state: State) -> Line:
    kind = (
        f"{state.preset['name']}, {state.depth} depth"
        if state.has_team
        else state.options.get("role", "")
    )
    last = state.ending.at if state.ending else state.events[-1]["at"]
    took = duration(max(0, last - state.events[0]["at"]))
    return joined([kind, started(state, "%Y-%m-%d %H:%M"), took, ["run ", code(state.id)]], " · ")


def opening(state: State) -> list[Block]:
    """Why it ended as it did, and what is left for the reader to do."""
    detail = ending(state)
    waiting = state.question.text if state.question else ""
    blockers = [audit_section.claim(blocker) for blocker in detail.get("blockers", ())]
    return [
        *prose(detail.get("reason", "")),
        *prose(written(state).get("summary", "")),
        *section("Waiting for you", prose(waiting)),
        *section("Points in dispute", bullets(detail.get("points", ()))),
        *section("Open blockers", bullets(blockers)),
        *section("Next steps", bullets([way_on(state), *written(state).get("next_steps", ())])),
    ]


def answers(state: State) -> list[Block]:
    """What the seats said, where the run is a question and not a change."""
    asked = state.last(Stage.CONSULT)
    said = (
        [block for answer in asked.answers.values() for block in prose(answer.body["answer"])]
        if asked
        else []
    )
    return section(
        "Answers",
        audit_section.opinions(state.last(Stage.PROPOSE)) if state.mode.surveys else said,
    )


def report(state: State, genuine: bool = True) -> list[Block]:
    return [
        Heading(result.title(state), 1),
        Paragraph(strong(verdict(state, genuine))),
        Paragraph(particulars(state)),
        *opening(state),
        *debate.request(state),
        *answers(state),
        *audit_section.found(state),
        *debate.planned(state),
        *debate.dissent(state),
        *audit_section.criteria(state),
        *section("Changes", audit_section.files(state), audit_section.assurance(state)),
        *audit_section.audited(state),
        *debate.votes(state),
        *section("Your decisions", bullets(debate.user_decisions(state))),
        *section("Who answered", provenance.answered(state), provenance.incidents(state)),
    ]
