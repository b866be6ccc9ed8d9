"""The one table of tools: how each is listed, what performs it, and whether the hook approves it.

Every session waits for `tools/list`, so this module imports nothing. That is why each tool has a
small function here, which loads the tool's module when it is first called.
"""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow the start
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal, Union

    from ensembra.json_schema import Json
    from ensembra.mcp.session import ToolCall

    ToolReply = Union[str, Mapping[str, object]]
    # What the hook tells the host before a call.
    Approval = Literal[
        "never",  # nothing, so that the host's own rules apply
        "always",
        "own-agent",  # yes if it comes from the agent that its ticket is for, and otherwise no
        "ask-user",  # that the user must confirm it, whatever the host's rules allow
    ]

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
_LONGEST_BRIEF_REPLY = 400_000  # characters


class Tool:
    """One entry of the table. A call's arguments are held to the schemas of `fields`."""

    def __init__(
        self,
        name: str,
        perform: Callable[[ToolCall, Json], ToolReply],
        description: str,
        fields: dict[str, Json],
        *,
        required: tuple[str, ...] = (),
        approval: Approval = "never",
        can_plan: bool = False,  # it is approved in plan mode too, where a run only plans
        meta: Json | None = None,
        is_for_models: bool = True,  # if not, it is not listed, and checks its own arguments
    ) -> None:
        self.name = name
        self.perform = perform
        self.description = description
        self.fields = fields
        self.required = required
        self.approval = approval
        self.can_plan = can_plan
        self.meta = meta
        self.is_for_models = is_for_models

    def listing(self) -> Json:
        """Returns the tool as `tools/list` shows it."""
        schema = {"type": "object", "properties": self.fields, "required": list(self.required)}
        listed: Json = {"name": self.name, "description": self.description, "inputSchema": schema}
        if self.meta:
            listed["_meta"] = self.meta
        return listed


def _start(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import runs

    return runs.start(call, **arguments)


def _advance(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import runs

    return runs.advance(call, **arguments)


def _seat(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import runs

    return runs.seat(call, **arguments)


def _decide(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import runs

    return runs.decide(call, **arguments)


def _consult(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import runs

    return runs.consult(call, ROLE_TOOLS[call.name], **arguments)


def _settings(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import settings

    return settings.settings(call, **arguments)


def _report(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import report

    return report.report(call, **arguments)


def _search(call: ToolCall, arguments: Json) -> ToolReply:
    from ensembra.mcp.tools import search

    return search.search_project(call, **arguments)


def _hook(call: ToolCall, arguments: Json) -> ToolReply:
    return call.session.hooks.handle(call.tool_use, arguments, call.cancel)


_TEXT: Json = {"type": "string"}
_DISPUTE: Json = {
    "type": "object",
    "properties": {"finding": _TEXT, "reason": _TEXT},
    "required": ["finding", "reason"],
}
_REPORT_KINDS = ["status", "daily", "weekly", "doctor", "undo", "publish"]

_ENTRIES = [
    Tool(
        "start",
        _start,
        "Start a run with the text after /ensembra:run. Follow `do` in each reply.",
        {"arguments": _TEXT, "context": _TEXT},
        required=("arguments",),
        approval="always",
        can_plan=True,
        meta={"anthropic/alwaysLoad": True},  # loading it would cost the main model a turn
    ),
    Tool(
        "advance",
        _advance,
        "Move a run on, or repeat its step. `executed` ends Execute. `resume` reopens a paused or "
        "unreviewed run.",
        {
            "run": _TEXT,
            "executed": _TEXT,
            "disputes": {"type": "array", "items": _DISPUTE},
            "resume": {"type": "boolean"},
        },
        approval="always",
        can_plan=True,
    ),
    Tool(
        "seat",
        _seat,
        "With a ticket alone: your brief and your answer's schema. With `answer` too: hand the "
        "answer in. With `probe`: try one.",
        {
            "ticket": _TEXT,
            "answer": {"type": "object"},
            "probe": {"type": "object"},
            "page": {"type": "integer"},
        },
        required=("ticket",),
        approval="own-agent",
        can_plan=True,
        meta={"anthropic/maxResultSizeChars": _LONGEST_BRIEF_REPLY},
    ),
    Tool(
        "decide",
        _decide,
        "Pass on the user's own decision: a choice that a run asked for, or cancel, aside, "
        "overrule (a halt), revise (the plan), undo or publish, with their words in `note`.",
        {"run": _TEXT, "choice": _TEXT, "note": _TEXT},
        required=("choice",),
        approval="ask-user",
    ),
    # /ensembra:config approves this one. Anywhere else the host's own rules apply.
    Tool(
        "settings",
        _settings,
        "Show or change Ensembra's settings, for /ensembra:config. Follow `do` in each reply.",
        {"words": _TEXT, "menu": _TEXT, "answers": {"type": "object"}},
    ),
    Tool(
        "report",
        _report,
        "List runs, roll up a day or a week, check the set-up, or preview an undo or a publish. "
        "`words` is the text after the slash command.",
        {"kind": {"type": "string", "enum": _REPORT_KINDS}, "words": _TEXT},
        required=("kind",),
        approval="always",
    ),
    Tool(
        "search",
        _search,
        "Search this project with no model: ranked files for a `query` in words, a `symbol`'s "
        "definition and callers, a `file`'s imports and importers, or with no argument a summary.",
        {"query": _TEXT, "symbol": _TEXT, "file": _TEXT},
        approval="always",
    ),
    *(
        Tool(
            name,
            _consult,
            f"Ask Ensembra's {role} one question about this project. Follow `do` in the reply.",
            {"prompt": _TEXT, "paths": {"type": "array", "items": _TEXT}},
            required=("prompt",),
            approval="always",
        )
        for name, role in ROLE_TOOLS.items()
    ),
    Tool("hook", _hook, "Answer one of the host's hooks.", {}, is_for_models=False),
]
TABLE = {tool.name: tool for tool in _ENTRIES}
TOOLS = [tool.listing() for tool in _ENTRIES if tool.is_for_models]  # what `tools/list` returns
