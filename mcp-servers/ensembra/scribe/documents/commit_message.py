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


def _why(state: State) -> str:
    """The scribe's summary; a run that had no scribe has its request."""
    return str(task_report.written(state).get("summary") or state.request)


def commit_message(state: State) -> str:
    paragraphs = (
        one_line(_why(state), 2000),
        f"Ensembra run {state.id}: {one_line(headline.headline(state))}",
    )
    body = (
        textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        for text in paragraphs
    )
    return "\n\n".join([result.title(state), *body]) + "\n"


def pull_request(state: State) -> str:
    return markdown.render(
        [
            Heading(result.title(state), 1),
            *prose(_why(state)),
            *section("Changes", audit_section.files(state)),
            *audit_section.criteria(state),
            *section("Audit", [Paragraph(f"Ensembra run {state.id}: {headline.headline(state)}")]),
            *audit_section.assurance(state),
            *audit_section.found(state),
            *debate.dissent(state),
        ]
    )
