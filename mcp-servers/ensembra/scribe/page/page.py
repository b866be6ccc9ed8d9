"""A run as one HTML page that needs nothing else: no script, and no request of any kind."""

from __future__ import annotations

import os

from ensembra.pipeline import result, usage
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import audit_section, debate, provenance, task_report
from ensembra.scribe.formats import html
from ensembra.scribe.formats.blocks import Block, Heading, section, tone
from ensembra.scribe.formats.html import Html, tag
from ensembra.scribe.page import diff_view, timeline

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_META = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
    f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
)


def render(state: State, genuine: bool, patch: str) -> str:
    head = tag("head", _META, tag("title", result.title(state)), tag("style", _stylesheet()))
    body = tag("body", _header(state, genuine), *_cards(state, patch))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _stylesheet() -> Html:
    with open(os.path.join(os.path.dirname(__file__), "page.css"), encoding="utf-8") as file:
        return Html(file.read())


def _header(state: State, genuine: bool) -> Html:
    figures = _figures(state) if genuine else {}
    terms = [tag("div", tag("dt", name), tag("dd", value)) for name, value in figures.items()]
    return tag(
        f"header.{tone(task_report.outcome(state, genuine))}",
        tag("p.verdict", html.inline(task_report.verdict(state, genuine))),
        tag("h1", result.title(state), dir="auto"),
        tag("p.particulars", html.inline(task_report.particulars(state))),
        tag("dl", *terms),
    )


def _figures(state: State) -> dict[str, str]:
    """Returns the figures at the top by their labels, less those with nothing to say."""
    percent = consensus.standing_percent(state)
    calls = usage.calls(state)
    figures = {
        "Consensus": "" if percent is None else f"{percent}%",
        "Files changed": str(len(audit_section.measured_files(state)) or ""),
        "Findings": str(len(result.standing_findings(state)) or ""),
        "Calls": str(len(calls) or ""),
        "Tokens": provenance.tokens(calls),
        "From the cache": f"{usage.cached(calls):,}" if usage.cached(calls) else "",
        "Off Claude": f"{provenance.percent_off_claude(calls)}%" if calls else "",
    }
    return {name: value for name, value in figures.items() if value}


def _cards(state: State, patch: str) -> list[Html]:
    plan = [*debate.decision_section(state), *debate.dissent(state), *audit_section.criteria(state)]
    return [
        _card([*task_report.opening(state), *debate.request(state), *task_report.answers(state)]),
        _timeline_card(state),
        _card(debate.votes(state)),
        _card(plan),
        _changes_card(state, patch),
        _card([*audit_section.checks_and_risk(state, level=2), *audit_section.audit(state)]),
        _card(debate.user_decisions(state)),
        _card(section("Cost", provenance.who_answered(state))),
    ]


def _card(blocks: list[Block], *below: Html) -> Html:
    """Returns a box around the blocks, or nothing if there are none."""
    return tag("section", html.render(blocks), *below) if blocks else Html()


def _timeline_card(state: State) -> Html:
    drawn = timeline.draw(state)
    if not drawn:
        return Html()
    return _card([Heading("Timeline")], drawn, html.render(provenance.incidents(state)))


def _changes_card(state: State, patch: str) -> Html:
    files = audit_section.measured_files(state)
    if not files:
        return _card(audit_section.findings_section(state))
    drawn = diff_view.draw(files, patch, result.standing_findings(state))
    elsewhere = html.render(audit_section.findings_list(drawn.elsewhere))
    return _card([Heading("Changes and findings")], drawn.diff, elsewhere)
