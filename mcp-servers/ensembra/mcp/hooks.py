"""Answers the host's hooks: approves Ensembra's own steps, and keeps a seat for its own agent."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.mcp.catalog import TABLE
from ensembra.mcp.guard import Guard
from ensembra.mcp.metering import Metering, Sighting
from ensembra.store import crashes

if TYPE_CHECKING:
    from ensembra.conductor.calls.tickets import Tickets
    from ensembra.mcp.checkouts import Checkouts

_TOOL_PREFIX = "mcp__plugin_ensembra_engine__"
_AGENT_PREFIX = "ensembra:"


class _Input(NamedTuple):
    """What plugin.json has a hook send. Each event fills in only some of it."""

    event: str = ""  # tool, prompt, launch, return, stop, edit or turn
    tool: str = ""
    tool_use: str = ""
    cwd: str = ""
    mode: str = ""  # the session's permission mode
    ticket: str = ""
    agent_id: str = ""
    agent_type: str = ""
    model: str = ""
    prompt: str = ""
    status: str = ""
    transcript: str = ""

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.agent_id, self.transcript, self.model, self.tool_use)


class Hooks:
    """Each method that answers a hook returns `{}` to leave the matter to the host."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self.guard = Guard(checkouts)
        self._metering = Metering(checkouts)
        self.in_plan_mode = False  # as of the main model's latest call
        self._vouched: dict[str, str] = {}  # by tool use, its ticket
        self._holders: dict[str, str] = {}  # by ticket, the agent that last used it

    def take_attestation(self, tool_use: str, ticket_id: str) -> bool:
        """Returns, once, whether the host said that this call came from the ticket's own agent."""
        return self._vouched.pop(tool_use, None) == ticket_id

    def handle(self, own_tool_use: str, arguments: Json) -> Json:
        """Returns a hook's output. Only a model's call of a tool has a tool use of its own."""
        if own_tool_use:
            raise EnsembraError("hook-only", "Only the host's hooks may call this.")
        known = {name: str(value) for name, value in arguments.items() if name in _Input._fields}
        given = _Input(**known)
        self._metering.record()
        if given.event == "tool":
            return _deny_on_failure(self._before_tool, given)
        if given.event == "prompt":
            return _instead_of_prompting(given)
        if given.event == "edit":
            if not given.agent_id:
                self._checkouts.follow(given.cwd)
            self.guard.note_edit()
            return {}
        if given.event == "turn":
            return self.guard.end_turn()
        if not given.agent_type.startswith(_AGENT_PREFIX):
            return {}
        if given.event == "launch":
            return _deny_on_failure(self._before_launch, given)
        with suppress(EnsembraError):
            self._after_agent(given)
        return {}

    def _find_tickets(self, text: str) -> tuple[Tickets, str]:
        """Returns the tickets of the run whose ticket is in the text, and that ticket's id."""
        from ensembra.store.runs.ids import parse_ticket  # here, since most hooks name no ticket

        run, ticket_id = parse_ticket(text)
        return self._checkouts.conductor_of(run).driver(run).tickets, ticket_id

    def _before_tool(self, given: _Input) -> Json:
        if not given.agent_id:
            self._checkouts.follow(given.cwd)
            self.in_plan_mode = given.mode == "plan"
        elif given.tool_use:
            self._checkouts.follow(given.cwd, sub_agents_call=given.tool_use)
        tool = TABLE.get(given.tool.removeprefix(_TOOL_PREFIX))
        approval = tool.approval if tool else "never"
        if approval == "always":
            return _permission("allow")
        if approval == "own-agent":
            self._admit_to_seat(given)
            return _permission("allow")
        if approval == "ask-user":
            return _permission(
                "ask", "Ensembra takes this decision only from you. Is this what you chose?"
            )
        return {}

    def _admit_to_seat(self, given: _Input) -> None:
        if not given.agent_id:
            raise EnsembraError(
                "wrong-agent",
                "Only a seat's own sub-agent may call seat. Dispatch it with the ticket.",
            )
        tickets, ticket_id = self._find_tickets(given.ticket)
        wanted = tickets.agent(tickets.find(ticket_id))
        if given.agent_type != wanted:
            raise EnsembraError("wrong-agent", f"This ticket is for {wanted}. Stop, and say so.")
        self._metering.follow(ticket_id, given.sighting)
        self._vouched[given.tool_use] = ticket_id
        self._holders[ticket_id] = given.agent_id

    def _before_launch(self, given: _Input) -> Json:
        try:
            tickets, ticket_id = self._find_tickets(given.prompt)
        except EnsembraError:  # the user may call our agents for work of their own
            return {}
        ticket = tickets.find(ticket_id)
        agent = tickets.agent(ticket)
        # Extra words could lean on the seat, and another model would make the report untrue.
        extra_words = re.sub(rf"(?i){re.escape(ticket_id)}|ticket|\W", "", given.prompt)
        if extra_words or given.agent_type != agent or not tickets.runs_on(ticket, given.model):
            raise EnsembraError(
                "wrong-launch",
                f"Use subagent_type={agent}, model={ticket.model}, and only the ticket as prompt.",
            )
        tickets.hold_for_launch(ticket_id)
        return _permission("allow")

    def _after_agent(self, given: _Input) -> None:
        if given.event == "return":
            self._metering.follow(given.prompt, given.sighting)
        if given.event == "stop":
            for ticket_id, agent in list(self._holders.items()):
                if agent == given.agent_id:
                    self._release(ticket_id)
        elif given.status == "completed":
            self._release(given.prompt)

    def _release(self, text_with_ticket: str) -> None:
        tickets, ticket_id = self._find_tickets(text_with_ticket)
        self._holders.pop(ticket_id, None)
        tickets.release(ticket_id, "its agent stopped without answering")


def _instead_of_prompting(given: _Input) -> Json:
    """Returns a yes for the steps of planning, for which plan mode would ask at every seat."""
    tool = TABLE.get(given.tool.removeprefix(_TOOL_PREFIX))
    if given.mode != "plan" or not (tool and tool.can_plan):
        return {}
    output = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    return {"hookSpecificOutput": output}


def _deny_on_failure(decide: Callable[[_Input], Json], given: _Input) -> Json:
    """Returns the decision, or a denial if it fails. An error reply would let the call go ahead."""
    try:
        return decide(given)
    except Exception as error:
        return _permission("deny", crashes.account_for(error).line)


def _permission(decision: Literal["allow", "ask", "deny"], reason: str = "") -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision}
    if reason:
        output["permissionDecisionReason"] = reason
    return {"hookSpecificOutput": output}
