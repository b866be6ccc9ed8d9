"""Answers the host's hooks: approves Ensembra's own steps, and keeps each seat for its own agent."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json

if TYPE_CHECKING:
    from ensembra.conductor.calls.tickets import Tickets
    from ensembra.conductor.conductor import Conductor

_PREFIX = "mcp__plugin_ensembra_engine__"
_OURS = "ensembra:"


def _permission(decision: str, reason: str = "") -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision}
    return {
        "hookSpecificOutput": {**output, "permissionDecisionReason": reason} if reason else output
    }


class Hooks:
    def __init__(self, conductor: Callable[[], Conductor]) -> None:
        self._conductor = conductor
        self._vouched: dict[str, str] = {}  # tool use to ticket
        self._holders: dict[str, str] = {}  # ticket to the agent that last used it

    def vouches(self, tool_use: str, ticket: str) -> bool:
        """Whether the host said that this very call came from the ticket's own kind of agent."""
        return self._vouched.pop(tool_use, None) == ticket

    def handle(self, given: dict[str, str]) -> Json:
        fields = defaultdict(str, given)
        try:
            if fields["event"] == "tool":
                return self._before_tool(fields)
            if fields["agent_type"].startswith(_OURS):
                if fields["event"] == "launch":
                    return self._before_launch(fields)
                with suppress(EnsembraError):
                    return self._after_agent(fields)
        except EnsembraError as error:  # an error reply would let the call go ahead
            return _permission("deny", str(error))
        return {}

    def _seats(self, text: str) -> tuple[Tickets, str]:
        from ensembra.store.runs.ids import parse_ticket

        run, code = parse_ticket(text)
        return self._conductor().driver(run).tickets, code

    def _before_tool(self, fields: dict[str, str]) -> Json:
        tool = fields["tool"].removeprefix(_PREFIX)
        if tool == "decide":
            return _permission(
                "ask", "Ensembra takes this decision only from you. Is this what you chose?"
            )
        if (
            tool == "settings"
        ):  # /ensembra:config approves it; anywhere else the host's own rules apply
            return {}
        if tool == "seat":
            if not fields["agent_id"]:
                raise EnsembraError(
                    "Only a seat's own sub-agent may call seat. Dispatch it with the ticket."
                )
            seats, code = self._seats(fields["ticket"])
            wanted = seats.agent(seats.find(code))
            if fields["agent_type"] != wanted:
                raise EnsembraError(f"This ticket is for {wanted}. Stop, and say so.")
            self._vouched[fields["tool_use"]], self._holders[code] = code, fields["agent_id"]
        return _permission("allow")

    def _before_launch(self, fields: dict[str, str]) -> Json:
        try:
            seats, code = self._seats(fields["prompt"])
        except EnsembraError:  # the user may call our agents for work of their own
            return {}
        ticket = seats.find(code)
        # Extra words could lean on the seat, and another model would make the report untrue.
        extra = re.sub(rf"(?i){re.escape(code)}|ticket|\W", "", fields["prompt"])
        if (
            extra
            or fields["agent_type"] != seats.agent(ticket)
            or not seats.runs_on(ticket, fields["model"])
        ):
            raise EnsembraError(
                f"Use subagent_type={seats.agent(ticket)}, model={ticket.model}, and only the ticket as prompt."
            )
        seats.hold_for_launch(code)
        return _permission("allow")

    def _after_agent(self, fields: dict[str, str]) -> Json:
        if fields["event"] == "stop":
            held = [
                code for code, agent in list(self._holders.items()) if agent == fields["agent_id"]
            ]
        else:
            held = [fields["prompt"]] if fields["status"] == "completed" else []
        for text in held:
            seats, code = self._seats(text)
            self._holders.pop(code, None)
            seats.release(code, "its agent stopped without answering")
        return {}
