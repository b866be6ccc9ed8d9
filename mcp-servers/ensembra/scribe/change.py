"""A passed run as a commit message and as a pull request description."""

from __future__ import annotations

import textwrap

from ensembra.pipeline import summary
from ensembra.pipeline.state import State
from ensembra.scribe import debate, markdown, review, task
from ensembra.scribe.blocks import Heading, Paragraph, prose, section
from ensembra.text import one_line

_WIDTH = 72


def _why(state: State) -> str:
    """The scribe's summary; a run that had no scribe has its request."""
    return str(task.written(state).get("summary") or state.request)


def commit_message(state: State) -> str:
    paragraphs = (one_line(_why(state), 2000), f"Ensembra run {state.id}: {one_line(summary.headline(state))}")
    body = (textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False) for text in paragraphs)
    return "\n\n".join([summary.title(state), *body]) + "\n"


def pull_request(state: State) -> str:
    return markdown.render(
        [
            Heading(summary.title(state), 1),
            *prose(_why(state)),
            *section("Changes", review.files(state)),
            *review.criteria(state),
            *section("Audit", [Paragraph(f"Ensembra run {state.id}: {summary.headline(state)}")]),
            *review.assurance(state),
            *review.found(state),
            *debate.dissent(state),
        ]
    )
