"""The tools as `tools/list` shows them. Plain data, so that listing them loads nothing else."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOOK = "hook"  # not listed: only the host's hooks can call it
ROLE_TOOLS = {
    "planner_deliberate": "planner",
    "architect_deliberate": "architect",
    "developer_deliberate": "developer",
    "security_deliberate": "security",
    "qa_deliberate": "qa",
    "devils_deliberate": "devils-advocate",
    "scribe_deliberate": "scribe",
    "final_auditor_deliberate": "final-auditor",
    "triage_request": "orchestrator",
}
_TEXT = {"type": "string"}


def _tool(name: str, description: str, required: list[str], /, **fields: Any) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields, "required": required}
    return {"name": name, "description": description, "inputSchema": schema}


_DISPUTE = {
    "type": "object",
    "properties": {"finding": _TEXT, "reason": _TEXT},
    "required": ["finding", "reason"],
}

TOOLS = [
    _tool(
        "start",
        "Start a run with the text after /ensembra:run. Follow `do` in each reply.",
        ["arguments"],
        arguments=_TEXT,
    ),
    _tool(
        "advance",
        "Move a run on, or repeat its step. `executed` ends Execute. `resume` reopens a paused or unreviewed run.",
        [],
        run=_TEXT,
        executed=_TEXT,
        disputes={"type": "array", "items": _DISPUTE},
        resume={"type": "boolean"},
    ),
    {
        **_tool(
            "seat",
            "With a ticket alone: your brief and your answer's schema. With `answer` too: hand the answer in.",
            ["ticket"],
            ticket=_TEXT,
            answer={"type": "object"},
            page={"type": "integer"},
        ),
        "_meta": {"anthropic/maxResultSizeChars": 400_000},
    },
    _tool(
        "decide",
        "Pass on the user's own decision: a choice that a run asked for, or cancel, overrule (a halt), revise "
        "(the plan), undo or publish, with their words in `note`.",
        ["choice"],
        run=_TEXT,
        choice=_TEXT,
        note=_TEXT,
    ),
    _tool(
        "settings",
        "Show or change Ensembra's settings, for /ensembra:config. Follow `do` in each reply.",
        [],
        words=_TEXT,
        menu=_TEXT,
        answers={"type": "object"},
    ),
    _tool(
        "report",
        "List runs, roll up a day or a week, check the set-up, or preview an undo or a publish. `words` is the "
        "text after the slash command.",
        ["kind"],
        kind={"type": "string", "enum": ["status", "daily", "weekly", "doctor", "undo", "publish"]},
        words=_TEXT,
    ),
    _tool(
        "search",
        "Search this project with no model: ranked files for a `query` in words, a `symbol`'s definition and "
        "callers, a `file`'s imports and importers, or with no argument a summary.",
        [],
        query=_TEXT,
        symbol=_TEXT,
        file=_TEXT,
    ),
    *(
        _tool(
            name,
            f"Ask Ensembra's {role} one question about this project. Follow `do` in the reply.",
            ["prompt"],
            prompt=_TEXT,
            paths={"type": "array", "items": _TEXT},
        )
        for name, role in ROLE_TOOLS.items()
    ),
]
