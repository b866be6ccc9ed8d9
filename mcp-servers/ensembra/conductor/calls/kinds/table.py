"""One row for each kind of call."""

from __future__ import annotations

from ensembra.conductor.calls.kinds import (
    audit,
    commands,
    deliberation,
    document,
    planning,
    reading,
    triage,
)
from ensembra.conductor.calls.kinds.kind import CallKind
from ensembra.json_schema import Json
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call, KindName

KINDS: dict[KindName, CallKind] = {
    "triage": triage.TRIAGE,
    "terms": triage.TERMS,
    "commands": commands.COMMANDS,
    "clarify": deliberation.CLARIFY,
    "propose": deliberation.PROPOSE,
    "sign": deliberation.SIGN,
    "plan": planning.PLAN,
    "ratify": deliberation.RATIFY,
    "analyse": reading.ANALYSE,
    "handover": reading.HANDOVER,
    "audit": audit.AUDIT,
    "final": audit.FINAL,
    "document": document.DOCUMENT,
    "consult": reading.CONSULT,
}


def answer_schema(state: State, call: Call) -> Json:
    return KINDS[call.kind].schema(state, call)
