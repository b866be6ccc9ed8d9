"""The calls that read existing code and change nothing: an analysis, a handover, a question."""

from __future__ import annotations

from ensembra.conductor.calls.kinds.kind import (
    FINDINGS_RULES,
    MISQUOTED,
    CallKind,
    findings_schema,
)
from ensembra.conductor.calls.kinds.scanned_code import scanned_code
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, record, text
from ensembra.pipeline import handover_topics
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.sections import Section


def _analysis_schema(state: State, call: Call) -> Json:
    return record(findings=findings_schema(), summary=text("Your answer to the request."))


def _part_of_the_scope(run: Run, call: Call) -> list[Section]:
    parts = run.state.facts["gather"]["parts"]
    own = run.sections(parts[call.part]) if parts else []
    return scanned_code(run, call) + own


ANALYSE = CallKind(
    doing="reads the code",
    task=(
        "Examine the code above for the request, from your speciality. Nothing will be edited. "
        f"{FINDINGS_RULES}"
    ),
    schema=_analysis_schema,
    context=_part_of_the_scope,
    follow_up=MISQUOTED,
)


def _handover_schema(state: State, call: Call) -> Json:
    topics = handover_topics.topics_of(state.preset["seats"], call.role)
    return record(**{name: _topic_schema(name) for name in topics})


def _topic_schema(name: str) -> Json:
    if name == handover_topics.SUMMARY:
        return text()
    is_list = handover_topics.TOPICS[name].listed
    entries = "List items, without bullets or numbers" if is_list else "Short paragraphs"
    return many(text(), f"{entries}; empty if there is nothing to say.", most=12)


def _reading_for_the_role(run: Run, call: Call) -> list[Section]:
    own = run.state.facts["gather"]["by_role"][call.role]
    return scanned_code(run, call) + run.sections(own)


HANDOVER = CallKind(
    doing="writes the handover",
    task=(
        "Write your sections of a handover for a capable developer who has never seen this code "
        "and has nobody to ask. Tell them what would take a day to find out alone. Put each path, "
        "symbol and command in backticks; code checks them all. Say where secrets are kept and "
        "never what they are. Where the material shows little, write little."
    ),
    schema=_handover_schema,
    context=_reading_for_the_role,
    language="reports",
)


def _consult_schema(state: State, call: Call) -> Json:
    return record(answer=text("Plain text, with paths and lines where they help."))


CONSULT = CallKind(
    doing="answers your question",
    task=(
        "Answer the request from your speciality. Start with the answer, and say what you could "
        "not see."
    ),
    schema=_consult_schema,
    context=lambda run, call: run.sections(run.state.facts["context"]["context"]),
)
