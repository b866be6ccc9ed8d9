"""A run as one HTML page that needs nothing else: no script, and no request of any kind."""

from __future__ import annotations

import os

from ensembra.pipeline import result, usage
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import audit_section, debate, provenance, task_report
from ensembra.scribe.formats import html
from ensembra.scribe.formats.blocks import Block, Heading, bullets, section, tone
from ensembra.scribe.formats.html import Html, tag
from ensembra.scribe.page import diff_view, timeline

_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'\">"
)


def render(state: State, genuine: bool, diff: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "page.css"), encoding="utf-8") as file:
        head = tag(
            "head", _HEAD, tag("title", result.title(state)), tag("style", Html(file.read()))
        )
    course = timeline.draw(state)
    cards = [
        _card([*task_report.opening(state), *debate.request(state), *task_report.answers(state)]),
        course and _card([Heading("Timeline")], course, html.render(provenance.incidents(state))),
        _card(debate.votes(state)),
        _card([*debate.planned(state), *debate.dissent(state), *audit_section.criteria(state)]),
        _changes(state, diff),
        _card([*audit_section.assurance(state, level=2), *audit_section.audited(state)]),
        _card(section("Your decisions", bullets(debate.user_decisions(state)))),
        _card(section("Cost", provenance.answered(state))),
    ]
    return f"<!doctype html>\n{tag('html', head, tag('body', _header(state, genuine), *cards), lang='en')}\n"


def _card(blocks: list[Block], *rest: Html) -> Html:
    return tag("section", html.render(blocks), *rest) if blocks else Html()


def _header(state: State, genuine: bool) -> Html:
    return tag(
        f"header.{tone(state.outcome if genuine else 'unverified')}",
        tag("p.verdict", html.inline(task_report.verdict(state, genuine))),
        tag("h1", result.title(state), dir="auto"),
        tag("p.particulars", html.inline(task_report.particulars(state))),
        tag(
            "dl",
            *(
                tag("div", tag("dt", name), tag("dd", value))
                for name, value in _figures(state)
                if genuine
            ),
        ),
    )


def _figures(state: State) -> list[tuple[str, str]]:
    rate, calls = consensus.percent(state, consensus.last_tally(state)), usage.calls(state)
    figures = {
        "Consensus": "" if rate is None else f"{rate}%",
        "Files changed": str(len(audit_section.measured(state).get("files", ())) or ""),
        "Findings": str(len(result.standing_findings(state)) or ""),
        "Calls": str(len(calls) or ""),
        "Tokens": provenance.tokens(calls),
        "Off Claude": f"{provenance.off_claude(calls)}%" if calls else "",
    }
    return [(name, value) for name, value in figures.items() if value]


def _changes(state: State, diff: str) -> Html:
    files = audit_section.measured(state).get("files")
    if not files:
        return _card(audit_section.found(state))
    drawn, elsewhere = diff_view.draw(files, diff, result.standing_findings(state))
    return _card(
        [Heading("Changes and findings")], drawn, html.render(audit_section.listed(elsewhere))
    )
