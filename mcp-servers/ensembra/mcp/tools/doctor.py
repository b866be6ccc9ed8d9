"""/ensembra:doctor"""

from __future__ import annotations

from ensembra.errors import EnsembraError
from ensembra.features import doctor
from ensembra.mcp.session import ToolCall


def report(call: ToolCall, words: str) -> str:
    if words.strip():
        raise EnsembraError(
            "bad-usage",
            "This takes no arguments. For an audition, run `ensembra doctor --audition` in a "
            "terminal.",
        )
    return doctor.table(doctor.examine(call.conductor.project, hosted=True))
