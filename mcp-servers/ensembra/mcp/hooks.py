"""Answers the host's hooks: approves Ensembra's own steps, and keeps a seat for its own agent."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.mcp.catalog import TABLE
from ensembra.mcp.guard import Guard
from ensembra.mcp.launches import TEAM_AGENT, Launches
from ensembra.mcp.metering import Metering, Sighting
from ensembra.store import crashes

if TYPE_CHECKING:
    from ensembra.mcp.checkouts import Checkouts

_TOOL_PREFIX = "mcp__plugin_ensembra_engine__"
_AGENT_PREFIX = "ensembra:"
_HAND_BACK = '\n\nIn the same message, after `seat`, call SubagentHandback with the message "done".'


class _Input(NamedTuple):
    """What plugin.json has a hook send. Each event fills in only some of it."""

    # tool, seated, handback, prompt, launch, start, return, stop, edit, turn, read or shown
    event: str = ""
    tool: str = ""
    tool_use: str = ""
    tool_input: str = ""  # as JSON
    cwd: str = ""
    mode: str = ""  # the session's permission mode
    ticket: str = ""
    agent_id: str = ""
    agent_type: str = ""
    status: str = ""
    error: str = ""
    is_interrupt: str = ""
    model: str = ""
    transcript: str = ""
    kind: str = ""  # this and the rest are parts of what Read or Grep returned
    content: str = ""
    names: str = ""
    first_line: str = ""
    line_count: str = ""
    limit: str = ""

    @property
    def hands_back(self) -> bool:
        """Returns whether the host wants agents to end with SubagentHandback."""
        return self.mode == "auto"

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.agent_id, self.transcript, self.model, self.tool_use)


class Hooks:
    """Each method that answers a hook returns `{}` to leave the matter to the host."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self.guard = Guard(checkouts)
        self.agents = Launches(checkouts)
        self._metering = Metering(checkouts)
        self._seated: set[str] = set()  # the agents that were admitted to a seat
        self.are_on = False  # the user can switch all hooks off, and other hosts have none
        self.in_plan_mode = False  # as of the main model's latest call

    def handle(self, own_tool_use: str, arguments: Json, cancel: Cancel) -> Json:
        """Returns a hook's output. Only a model's call of a tool has a tool use of its own."""
        if own_tool_use:
            raise EnsembraError("hook-only", "Only the host's hooks may call this.")
        known = {name: str(value) for name, value in arguments.items() if name in _Input._fields}
        given = _Input(**known)
        if given.event in ("read", "shown"):  # these come for every Read and Grep of the session
            is_seat = given.agent_type == TEAM_AGENT or given.agent_id in self._seated
            return _around_reading(given) if is_seat and given.agent_id else {}
        self._metering.record()
        if given.event == "tool":
            return _deny_on_failure(lambda: self._before_tool(given))
        if given.event == "prompt":
            return _instead_of_prompting(given)
        if given.event == "edit":
            if not given.agent_id:
                self._checkouts.follow(given.cwd)
            self.guard.note_edit()
            return {}
        if given.event == "turn":
            self.agents.note_main_call()
            return self.guard.end_turn()
        if not given.agent_type.startswith(_AGENT_PREFIX):
            return {}
        if given.event == "launch":
            return _deny_on_failure(lambda: self._before_launch(given, cancel))
        if given.event == "seated":
            is_done = self.agents.take_acceptance(given.tool_use, given.agent_id)
            if is_done and not given.hands_back:
                return {"continue": False, "stopReason": "Answered."}
            return {}
        if given.event == "handback" and self.agents.take_unfinished(given.agent_id):
            return _permission("deny", "Your answer was not accepted. Hand it in again first.")
        with suppress(EnsembraError):
            self._follow_agent(given)
        return {}

    def _before_tool(self, given: _Input) -> Json:
        if not given.agent_id:
            self._checkouts.follow(given.cwd)
            self.in_plan_mode = given.mode == "plan"
            self.are_on = True
            self.agents.note_main_call()
        elif given.tool_use:
            self._checkouts.follow(given.cwd, sub_agents_call=given.tool_use)
        tool = TABLE.get(given.tool.removeprefix(_TOOL_PREFIX))
        approval = tool.approval if tool else "never"
        if approval == "always":
            return _permission("allow")
        if approval == "own-agent":
            self.agents.admit(given.tool_use, given.agent_id, given.agent_type, given.ticket)
            self._seated.add(given.agent_id)
            self._metering.note_call(given.ticket, given.sighting)
            return _permission("allow")
        if approval == "ask-user":
            return _permission(
                "ask", "Ensembra takes this decision only from you. Is this what you chose?"
            )
        return {}

    def _before_launch(self, given: _Input, cancel: Cancel) -> Json:
        asked = json.loads(given.tool_input)
        launch = self.agents.launch(
            given.tool_use, given.agent_type, asked.get("model", ""), asked["prompt"], cancel
        )
        if launch is None:
            return {}
        output = _permission("allow")
        output["hookSpecificOutput"]["updatedInput"] = {
            **asked,
            "subagent_type": launch.agent,
            "model": launch.model,
            "description": launch.label,
            "prompt": launch.prompt + (_HAND_BACK if given.hands_back else ""),
        }
        if launch.status:
            output["systemMessage"] = launch.status
        return output

    def _follow_agent(self, given: _Input) -> None:
        if given.event == "start":
            self.agents.note_start()
        elif given.event == "stop":
            self.agents.note_stop(given.agent_id, given.error)
        elif given.is_interrupt == "true":
            self.agents.note_interrupt(given.tool_use)
        elif given.event == "return":
            ticket = self.agents.ticket_of(given.tool_use)
            if ticket:
                self._metering.note_return(ticket, given.sighting)
            has_ended = given.status in ("completed", "failed")
            self.agents.note_return(given.tool_use, given.agent_id, has_ended, given.error)


def _around_reading(given: _Input) -> Json:
    if given.event == "read":
        return _deny_on_failure(lambda: _before_reading(given))
    return _after_reading(given)


def _before_reading(given: _Input) -> Json:
    """Gives no approval, so that the host still asks about a file outside the project."""
    from ensembra.mcp import seat_reading  # here, since only a seat's calls need it

    asked = json.loads(given.tool_input)
    checked = seat_reading.checked_input(given.tool, asked, given.cwd)
    if checked == asked:
        return {}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": checked}}


def _after_reading(given: _Input) -> Json:
    from ensembra.mcp import seat_reading  # here, since only a seat's calls need it

    result = seat_reading.Result(
        given.kind, given.content, given.names, given.first_line, given.line_count, given.limit
    )
    try:
        shown = seat_reading.shown(given.tool, json.loads(given.tool_input), given.cwd, result)
    except Exception as error:  # an error reply would let the result through as it is
        shown = seat_reading.in_place_of_result(given.tool, crashes.account_for(error).line)
    if shown is None:
        return {}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": shown}}


def _instead_of_prompting(given: _Input) -> Json:
    """Returns a yes for the steps of planning, for which plan mode would ask at every seat."""
    tool = TABLE.get(given.tool.removeprefix(_TOOL_PREFIX))
    if given.mode != "plan" or not (tool and tool.can_plan):
        return {}
    output = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    return {"hookSpecificOutput": output}


def _deny_on_failure(decide: Callable[[], Json]) -> Json:
    """Returns the decision, or a denial if it fails. An error reply would let the call go ahead."""
    try:
        return decide()
    except Exception as error:
        return _permission("deny", crashes.account_for(error).line)


def _permission(decision: Literal["allow", "ask", "deny"], reason: str = "") -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision}
    if reason:
        output["permissionDecisionReason"] = reason
    return {"hookSpecificOutput": output}
