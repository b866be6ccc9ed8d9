"""Who writes which part of a handover."""

from __future__ import annotations

from ensembra.pipeline.shapes import many, record, text
from ensembra.pipeline.state import State
from ensembra.pipeline.steps import Call, Json

# The sections of a handover that each seat writes.
HANDOVER_TOPICS = {
    "planner": ("summary", "purpose", "next_steps"),
    "architect": ("architecture", "further_reading"),
    "developer": ("build_and_run", "recent_changes", "dependencies"),
    "security": ("security",),
    "qa": ("tests",),
    "devils-advocate": ("pitfalls",),
}


def schema(state: State, call: Call) -> Json:
    topics = HANDOVER_TOPICS.get(call.role, ("pitfalls",))
    return record(
        **{topic: many(text(), "Short paragraphs; empty if there is nothing to say.", most=12) for topic in topics}
    )
