"""Follows each seat's sub-agent through the host's hooks, from its launch to its end.

An agent is started with its brief as its prompt and is ended as soon as its answer is accepted,
so a seat costs one request. Without hooks, the agent fetches its brief with `seat`.
"""

from __future__ import annotations

import json
import re
import threading
import time
from typing import TYPE_CHECKING, NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.mcp.checkouts import Checkouts, Held
from ensembra.text import one_line

if TYPE_CHECKING:
    from ensembra.conductor.calls.tickets import BriefPage
    from ensembra.conductor.driver import Driver
    from ensembra.pipeline.model.state import Ticket

# Every seat is started as this one agent, so that those on a model share a cached start.
TEAM_AGENT = "ensembra:team"
HOLD_BACK_SECONDS = 840  # plugin.json gives the hook 900
START_SECONDS = 30  # from the hook before an Agent call to the start of its agent
_LONGEST_REASON = 200


class Launch(NamedTuple):
    """What an agent is started with, and what the user sees of it."""

    agent: str
    prompt: str
    model: str
    label: str
    status: str  # empty unless it is the first agent of its stage


class Launches:
    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._by_launch: dict[str, Held] = {}  # by the tool use of the Agent call
        self._by_agent: dict[str, Held] = {}
        self._starts_due: list[float] = []  # one for each launch that has not been seen to start
        self._died: dict[str, str] = {}  # by agent whose ticket is not known yet, the reason
        self._vouched: dict[str, str] = {}  # by the tool use of a `seat` call, its ticket
        self._accepted: set[str] = set()  # the tool uses of the answers that were taken
        self._unfinished: set[str] = set()  # the agents whose last call of `seat` was not one
        self._shown: tuple[str, int] | None = None  # the run and visit of the last status
        self._lock = threading.Lock()

    def launch(
        self, tool_use: str, agent_type: str, model: str, prompt: str, cancel: Cancel
    ) -> Launch | None:
        """Returns what to start the agent with, or None if it is not meant for a seat."""
        from ensembra.conductor import progress
        from ensembra.fences.host_settings import denies_agent

        try:
            driver, given = self._checkouts.ticket_in(prompt)
        except EnsembraError:  # the user may call our agents for work of their own
            return None
        tickets = driver.tickets
        role_ahead = tickets.roles_ahead.pop(given, None)
        ticket = self._next_seat(driver, role_ahead, cancel) if role_ahead else tickets.find(given)
        agent = tickets.agent(ticket.call.role)
        # Extra words could lean on the seat, and another model would make the report untrue.
        extra_words = re.sub(rf"(?i){re.escape(given)}|ticket|\W", "", prompt)
        if extra_words or agent_type != agent or not tickets.runs_on(ticket, model):
            raise EnsembraError(
                "wrong-launch",
                f"Use subagent_type={agent}, model={ticket.model}, and only {ticket.id} as prompt.",
            )
        page = tickets.claim(ticket.id)
        state = driver.run.state
        with self._lock:
            held = Held(driver, ticket.id)
            # An earlier agent that ran out of time must not free the ticket when it stops.
            self._by_launch = _without(self._by_launch, held)
            self._by_agent = _without(self._by_agent, held)
            self._by_launch[tool_use] = held
            self._starts_due.append(time.monotonic() + START_SECONDS)
            is_first = self._shown != (state.id, state.visit.index)
            self._shown = (state.id, state.visit.index)
        status = progress.status(state) if is_first else ""
        # The host applies its rules to the agent that it is given, so a denied one keeps its name.
        started_as = agent if denies_agent(driver.run.project.root, agent) else TEAM_AGENT
        label = progress.label(ticket.call)
        return Launch(started_as, _prompt(ticket, page), ticket.model, label, status)

    def _next_seat(self, driver: Driver, role: str, cancel: Cancel) -> Ticket:
        """Holds an agent back until its seat opens, unless the host has refused an earlier one."""
        deadline = time.monotonic() + HOLD_BACK_SECONDS

        def may_wait() -> bool:
            return time.monotonic() < min([deadline, *self._starts_due])

        ticket = driver.wait_for_seat(role, may_wait, cancel)
        if ticket is None:
            raise EnsembraError(
                "not-due",
                f"The {role} is not needed yet, and nothing is wrong. Go on with advance.",
            )
        return ticket

    def note_start(self) -> None:
        """Notes that one of our agents has started. The host does not say which."""
        with self._lock:
            del self._starts_due[:1]

    def note_main_call(self) -> None:
        """Frees each launch that never returned, as the host has gone on to what came after it."""
        with self._lock:
            refused = list(self._by_launch.values())
            self._by_launch.clear()
            self._died.clear()
            self._starts_due.clear()
        for held in refused:
            held.driver.tickets.release(held.ticket, "the host did not start its agent")

    def note_interrupt(self, tool_use: str) -> None:
        """Frees the ticket of an agent that the user stopped, which is no failure of its seat."""
        with self._lock:
            held = self._by_launch.pop(tool_use, None)
        if held:
            held.driver.tickets.let_go(held.ticket)

    def ticket_of(self, tool_use: str) -> str:
        """Returns the ticket for which an Agent call was made, if it was made for one."""
        held = self._by_launch.get(tool_use)
        return held.ticket if held else ""

    def note_return(self, tool_use: str, agent_id: str, has_ended: bool, why: str) -> None:
        """Notes that the Agent call has returned: in the background at once, or else at its end."""
        with self._lock:
            held = self._by_launch.pop(tool_use, None)
            if held is None:
                return
            died_of = self._died.pop(agent_id, None)
            if not has_ended and died_of is None:
                self._by_agent[agent_id] = held
                return
        _release(held, died_of or why)

    def note_stop(self, agent_id: str, why: str) -> None:
        with self._lock:
            held = self._by_agent.pop(agent_id, None)
            if held is None and self._by_launch:  # it was quicker than its Agent call's return
                self._died[agent_id] = why
        if held:
            _release(held, why)

    def admit(self, tool_use: str, agent_id: str, agent_type: str, ticket_text: str) -> None:
        """Refuses a call of `seat` unless it comes from the agent that the ticket is for."""
        if not agent_id:
            raise EnsembraError(
                "wrong-agent",
                "Only a seat's own sub-agent may call seat. Dispatch it with the ticket.",
            )
        self._unfinished.add(agent_id)
        held = self._checkouts.ticket_in(ticket_text)
        tickets = held.driver.tickets
        try:
            wanted = tickets.agent(tickets.find(held.ticket).call.role)
        except EnsembraError as error:
            if error.code == "ticket-used":
                self._unfinished.discard(agent_id)
            raise
        if agent_type == TEAM_AGENT and _signed(held.ticket) not in ticket_text:
            raise EnsembraError("wrong-agent", "Give the ticket exactly as your own brief has it.")
        if agent_type not in (wanted, TEAM_AGENT):
            raise EnsembraError("wrong-agent", f"This ticket is for {wanted}. Stop, and say so.")
        self._vouched[tool_use] = held.ticket
        with self._lock:
            if held not in (*self._by_agent.values(), *self._by_launch.values()):
                self._by_agent[agent_id] = held  # no hook saw it launched

    def take_attestation(self, tool_use: str, ticket_id: str) -> bool:
        """Returns, once, whether the host said that this call came from the ticket's own agent."""
        return self._vouched.pop(tool_use, None) == ticket_id

    def note_accepted(self, tool_use: str) -> None:
        self._accepted.add(tool_use)

    def take_acceptance(self, tool_use: str, agent_id: str) -> bool:
        """Returns, once, whether this call of `seat` handed in an answer that was accepted."""
        if tool_use not in self._accepted:
            return False
        self._accepted.discard(tool_use)
        self._by_agent.pop(agent_id, None)
        self._unfinished.discard(agent_id)
        return True

    def take_unfinished(self, agent_id: str) -> bool:
        """Returns, once for each call of `seat`, whether this agent's last one was no answer."""
        is_unfinished = agent_id in self._unfinished
        self._unfinished.discard(agent_id)
        return is_unfinished


def _without(holders: dict[str, Held], held: Held) -> dict[str, Held]:
    return {key: each for key, each in holders.items() if each != held}


def _signed(ticket_id: str) -> str:
    """Returns the ticket with an end that only its own agent is told.

    All seats are one kind of agent, and each can read the others' tickets in the journal.
    """
    from hashlib import blake2b

    from ensembra.store.runs.seal import seal_key

    return f"{ticket_id}-{blake2b(ticket_id.encode(), key=seal_key(), digest_size=3).hexdigest()}"


def _prompt(ticket: Ticket, page: BriefPage) -> str:
    from ensembra.transports.core.fit_prompt import trimmed

    if "pages" in page:  # then the agent fetches them one by one
        return _signed(ticket.id)
    shape = trimmed(page["schema"], lambda keyword, _: keyword != "additionalProperties")
    schema = json.dumps(shape, ensure_ascii=False, separators=(",", ":"))
    return (
        f"{page['brief']}\n\n## Your answer\nCall `seat` with the ticket {_signed(ticket.id)} "
        f"and an `answer` in this schema:\n{schema}"
    )


def _release(held: Held, why: str) -> None:
    reason = "its agent stopped without answering"
    if why.strip():
        reason = f"its agent stopped ({one_line(why, _LONGEST_REASON)})"
    held.driver.tickets.release(held.ticket, reason)
