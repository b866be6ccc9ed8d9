"""The task report: the verdict, what is left to do, and then how it came about."""

from __future__ import annotations

import time
from collections import Counter

from ensembra.pipeline import headline, result
from ensembra.pipeline.model.records import Detail, Prose
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.request import seating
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
from ensembra.text import counted, duration, some

UNVERIFIED = "unverified"  # shown in place of the outcome of a journal that is not genuine
_WARNING = (
    "Unverified. Your Ensembra did not write this journal, or it has been edited. Trust nothing "
    "below."
)
# What reading a journal can raise, when it folds but holds values that Ensembra would never write.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)


def report(state: State, genuine: bool = True) -> list[Block]:
    return [
        Heading(result.title(state), 1),
        Paragraph(strong(verdict(state, genuine))),
        Paragraph(particulars(state)),
        *opening(state),
        *debate.request(state),
        *answers(state),
        *audit_section.findings_section(state),
        *debate.decision_section(state),
        *debate.dissent(state),
        *audit_section.criteria(state),
        *section(
            "Changes", audit_section.changed_files(state), audit_section.checks_and_risk(state)
        ),
        *audit_section.audit(state),
        *debate.votes(state),
        *debate.user_decisions(state),
        *section("Who answered", provenance.who_answered(state), provenance.incidents(state)),
    ]


def scribes_prose(state: State) -> Prose:
    """Returns what the scribe wrote, which is nothing if it failed or was not worth a call."""
    given = state.ending.answers_of("document") if state.ending else []
    return given[0].prose if given else {}


def written_paths(state: State) -> list[str]:
    """Returns where the run's documents were last written, with the task report first."""
    written = state.facts.get("write")
    return written["documents"] if written else []


def last_path(state: State) -> str:
    """Returns where the task report was last written, or nothing if it has not been."""
    paths = written_paths(state)
    return paths[0] if paths else ""


def started(state: State, form: str = "%Y-%m-%d") -> str:
    """Returns when the run began, in local time."""
    return time.strftime(form, time.localtime(state.events[0]["at"]))


def outcome(state: State, genuine: bool) -> str | None:
    return state.outcome if genuine else UNVERIFIED


def verdict(state: State, genuine: bool) -> str:
    return headline.headline(state) if genuine else _WARNING


def particulars(state: State) -> Line:
    """Returns the kind of run, when it began, how long it took, and its id."""
    if state.has_team:
        kind = f"{state.preset['name']}, {seating.depth_in_words(state.depth, state.options)}"
    else:
        kind = state.options.get("role", "")
    ended_at = state.ending.at if state.ending else state.events[-1]["at"]
    took = duration(max(0, ended_at - state.events[0]["at"]))
    return joined([kind, started(state, "%Y-%m-%d %H:%M"), took, ["run ", code(state.id)]], " · ")


def next_steps(state: State) -> list[str]:
    """Returns the command that takes the run further, and then what the scribe suggests."""
    if state.fate_of_edits == "undone":
        return []
    command = headline.next_step_in_a_report(state)
    suggested = scribes_prose(state).get("next_steps", [])
    return [command, *suggested] if command else suggested


def _at_a_glance(state: State) -> list[Block]:
    """Returns the changed files and the count of findings, for those who read no further."""
    paths = [file["path"] for file in audit_section.measured_files(state)]
    if not paths:
        return []
    said = [f"{counted(len(paths), 'file')} changed: {some(paths)}."]
    left = Counter(finding["severity"] for finding in result.standing_findings(state))
    if left:
        counts = ", ".join(f"{number} {severity}" for severity, number in left.items())
        said.append(f"Findings left: {counts}.")
    if state.fate_of_edits:
        said.append(f"The edits have since been {state.fate_of_edits}.")
    if "earlier" in state.options:
        said.append(f"It goes on from run {state.options['earlier']['run']}.")
    return [Paragraph(" ".join(said))]


def opening(state: State) -> list[Block]:
    """Returns why the run ended as it did, and what is left for the reader to do."""
    detail: Detail = state.ending.detail if state.ending else {}
    question = state.question.text if state.question else ""
    blockers = map(audit_section.blocker_item, audit_section.open_blockers(state))
    return [
        *prose(detail.get("reason", "")),
        *prose(scribes_prose(state).get("summary", "")),
        *_at_a_glance(state),
        *section("Waiting for you", prose(question)),
        *section("Points in dispute", bullets(detail.get("points", ()))),
        *section("Open blockers", bullets(blockers)),
        *section("Next steps", bullets(next_steps(state))),
    ]


def answers(state: State) -> list[Block]:
    """Returns what the seats said, where the run is a question and not a change."""
    if state.mode.surveys:
        return section("Answers", audit_section.opinions(state.last(Stage.PROPOSE)))
    return section("Answers", prose(consulted_answer(state)))


def consulted_answer(state: State) -> str:
    """Returns the answer to a question that was put to one role, if there is one yet."""
    visit = state.last(Stage.CONSULT)
    given = visit.answers_of("consult") if visit else []
    return "\n".join(answer.dialogue["answer"] for answer in given)
