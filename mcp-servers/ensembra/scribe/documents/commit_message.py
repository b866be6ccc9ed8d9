"""A passed run as a commit message and as a pull request description."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from ensembra.pipeline import flow, headline, result
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import audit_section, debate, task_report
from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import Block, Heading, Paragraph, prose, section
from ensembra.text import one_line

_WIDTH = 72
_LONGEST_REASON = 2000


def commit_message(subject: str, states: Sequence[State]) -> str:
    """Returns the message for a run, or for a run and its amendments, oldest first."""
    reasons = [one_line(reason, _LONGEST_REASON) for reason in _reasons(states)]
    paragraphs = map(_wrapped, [*reasons, one_line(_verdict(states[-1]))])
    return "\n\n".join([subject, *paragraphs]) + "\n"


def pull_request(title: str, states: Sequence[State]) -> str:
    blocks: list[Block] = [Heading(title, 1)]
    for reason in _reasons(states):
        blocks += prose(reason)
    for state in states:
        if len(states) > 1:
            blocks.append(Heading(_part_name(state), 1))
        blocks += [
            *section("Changes", audit_section.changed_files(state)),
            *audit_section.criteria(state),
            *section("Audit", [Paragraph(_verdict(state))]),
            *audit_section.checks_and_risk(state, is_for_outsiders=True),
            # An amendment is handed the findings before it, and its audit has the last word.
            *(audit_section.findings_section(state) if state is states[-1] else []),
            *debate.dissent(state),
        ]
    return markdown.render(blocks)


def _part_name(state: State) -> str:
    milestone = state.require_plan().get("milestone")
    return f"Milestone {milestone['number']}" if milestone else result.title(state)


def _reasons(states: Sequence[State]) -> list[str]:
    """Returns each scribe's summary, or the request of a run that had no scribe."""
    told = [state for state in states[:-1] if not flow.has_more_milestones(state)]
    return [
        task_report.scribes_prose(state).get("summary") or state.request
        for state in (*told, states[-1])
    ]


def _verdict(state: State) -> str:
    return f"Ensembra run {state.id}: {headline.headline(state)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
