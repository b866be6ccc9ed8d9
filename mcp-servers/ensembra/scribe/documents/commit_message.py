"""A passed run as a commit message and as a pull request description."""

from __future__ import annotations

import textwrap

from ensembra.pipeline import headline, result
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import audit_section, debate, task_report
from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import Heading, Paragraph, prose, section
from ensembra.text import one_line

_WIDTH = 72
_LONGEST_REASON = 2000


def commit_message(state: State) -> str:
    reason = one_line(_reason(state), _LONGEST_REASON)
    verdict = one_line(_verdict(state))
    return f"{result.title(state)}\n\n{_wrapped(reason)}\n\n{_wrapped(verdict)}\n"


def pull_request(state: State) -> str:
    return markdown.render(
        [
            Heading(result.title(state), 1),
            *prose(_reason(state)),
            *section("Changes", audit_section.changed_files(state)),
            *audit_section.criteria(state),
            *section("Audit", [Paragraph(_verdict(state))]),
            *audit_section.checks_and_risk(state),
            *audit_section.findings_section(state),
            *debate.dissent(state),
        ]
    )


def _reason(state: State) -> str:
    """Returns the scribe's summary, or the request of a run that had no scribe."""
    return task_report.scribes_prose(state).get("summary") or state.request


def _verdict(state: State) -> str:
    return f"Ensembra run {state.id}: {headline.headline(state)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
