"""`/ensembra:report daily|weekly`. The figures come in the first reply, and the scribe's sentences in a later one."""

from __future__ import annotations

from ensembra.features import period_report
from ensembra.json_schema import Json
from ensembra.mcp.session import ToolCall
from ensembra.text import printable

PROSE, NO_PROSE = "--prose", "--no-prose"


def report(call: ToolCall, kind: str, words: str) -> Json:
    given = words.replace("--date=", "--date ").split()
    when = " ".join(word for word in given if word.lower() not in (kind, "--date", PROSE, NO_PROSE))
    rolled = period_report.Report(call.conductor.project, kind, when)
    reply = {
        "say": rolled.as_text(whole=False),
        "do": "Show `say` in a code block, and stop.",
        "documents": [rolled.path],
    }
    wanted = NO_PROSE not in given and rolled.wants_sentences(hosted=True)
    if PROSE in given:
        agents = rolled.ask_scribe(call.conductor, call.cancel) if wanted else []
        if agents:
            do = "In one message: an Agent call (subagent_type=agent, model, prompt=ticket), then this call again."
            return {"step": "dispatch", "do": do, "agents": agents}
        reply["say"] = printable(rolled.sentences) or period_report.NO_SENTENCES
    elif wanted:
        again = f"{rolled.as_json()['first']} {PROSE}"
        reply["do"] = (
            f'Show `say` in a code block. Then call report with kind="{kind}", words="{again}".'
        )
    return reply
