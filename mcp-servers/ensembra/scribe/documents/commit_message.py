"""A passed run as a commit message and as a pull request description."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from ensembra.pipeline import headline, result
from ensembra.pipeline.audit import verdict
from ensembra.pipeline.deliberation import milestones, plan
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import audit_section, debate, task_report
from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import Block, Heading, Paragraph, bullets, code, prose, section
from ensembra.text import one_line

_WIDTH = 72
_LONGEST_REASON = 2000


def commit_message(subject: str, states: Sequence[State]) -> str:
    """Returns the message for a run, or for a run and its amendments, oldest first."""
    reasons = [one_line(reason, _LONGEST_REASON) for reason in _reasons(states)]
    verdicts = [one_line(_verdict(state)) for state in states]
    return "\n\n".join([subject, *map(_wrapped, [*reasons, *verdicts])]) + "\n"


def pull_request(title: str, states: Sequence[State]) -> str:
    """Returns the description. What is particular to one audit is the last one's."""
    last = states[-1]
    limits = dict.fromkeys(
        limit for state in states for limit in plan.limits(state.require_plan()["text"])
    )
    return markdown.render(
        [
            Heading(title, 1),
            *(block for reason in _reasons(states) for block in prose(reason)),
            *section("Knowingly left out", bullets(limits)),
            *section("Changes", _changes(states)),
            *_criteria(states),
            *section("Audit", [Paragraph(_verdict(state)) for state in states]),
            *audit_section.checks_and_risk(last, is_for_outsiders=True),
            *audit_section.findings_section(last),
            *debate.dissent(states[0]),
        ]
    )


def _changes(states: Sequence[State]) -> list[Block]:
    if len(states) == 1:
        return audit_section.changed_files(states[0])
    paths = {file["path"] for state in states for file in audit_section.measured_files(state)}
    return bullets(map(code, sorted(paths)))


def _criteria(states: Sequence[State]) -> list[Block]:
    """Returns the criteria. Those of several runs have no evidence, whose lines have moved."""
    if len(states) == 1:
        return audit_section.criteria(states[0])
    marked = [
        f"{milestones.untagged(each.text)} ({each.status})"
        for state in states
        for each in verdict.criteria(state)
    ]
    return section("Acceptance criteria", bullets(marked))


def _reasons(states: Sequence[State]) -> list[str]:
    """Returns a paragraph for each run, but for a milestone that another follows."""
    told = [state for state in states[:-1] if not milestones.has_more(state)]
    return [_reason(state, is_amendment=state is not states[0]) for state in (*told, states[-1])]


def _reason(state: State, is_amendment: bool) -> str:
    """Returns the scribe's summary or else, as the user's words may say little, the plan's."""
    summary = task_report.scribes_prose(state).get("summary")
    decision = plan.draft(state).get("decision")
    if is_amendment and decision and not summary:
        return f"{result.title(state).rstrip('.')}. {decision}"
    return summary or state.request


def _verdict(state: State) -> str:
    milestone = state.require_plan().get("milestone")
    part = f", milestone {milestone['number']} of {milestone['of']}" if milestone else ""
    return f"Ensembra run {state.id}{part}: {headline.headline(state, with_old_failures=False)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
