"""`/ensembra:report daily|weekly`. The figures come first, and the scribe's sentences later."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from ensembra.features import period_report
from ensembra.mcp.session import ToolCall
from ensembra.text import printable

PROSE = "--prose"  # marks the later call, which asks the scribe
NO_PROSE = "--no-prose"
_START_THE_SCRIBE = (
    "In one message: an Agent call (subagent_type=agent, model, prompt=ticket), then this call "
    "again."
)


class Shown(TypedDict):
    say: str
    do: str
    documents: list[str]


class ScribeNeeded(TypedDict):
    step: Literal["dispatch"]
    do: str
    agents: Sequence[Mapping[str, object]]


def report(call: ToolCall, kind: str, words: str) -> Shown | ScribeNeeded:
    given = words.replace("--date=", "--date ").split()
    not_of_the_date = (kind, "--date", PROSE, NO_PROSE)
    when = " ".join(word for word in given if word.lower() not in not_of_the_date)
    written = period_report.Report(call.conductor.project, kind, when)
    reply: Shown = {
        "say": written.as_text(whole=False),
        "do": "Show `say` in a code block, and stop.",
        "documents": [written.path],
    }
    wants_sentences = NO_PROSE not in given and written.wants_sentences(hosted=True)
    if PROSE in given:
        agents = written.ask_scribe(call.conductor, call.cancel) if wants_sentences else []
        if agents:
            return {"step": "dispatch", "do": _START_THE_SCRIBE, "agents": agents}
        reply["say"] = printable(written.sentences) or period_report.NO_SENTENCES
    elif wants_sentences:
        again = f"{written.as_json()['first']} {PROSE}"
        reply["do"] = (
            f'Show `say` in a code block. Then call report with kind="{kind}", words="{again}".'
        )
    return reply
