"""Tickets: seats that a sub-agent or a person answers through `seat`."""

from __future__ import annotations

import json
import math
import time
from typing import TypedDict, cast

from ensembra.cancel import Cancel
from ensembra.conductor.calls import agent_usage, chain
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.check_answer import check_answer
from ensembra.conductor.calls.kinds.audit import can_probe
from ensembra.conductor.calls.kinds.kind import PROBE_SCHEMA
from ensembra.conductor.calls.kinds.table import answer_schema
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline import upcoming
from ensembra.pipeline.model.records import By, Probe, Probed
from ensembra.pipeline.model.state import Ticket
from ensembra.pipeline.model.steps import ORCHESTRATOR
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.providers import CLAUDE, HAND
from ensembra.redact import redact
from ensembra.sections import render
from ensembra.store.config.roles import default_model
from ensembra.store.files import Lock
from ensembra.store.runs.ids import new_ticket
from ensembra.transports.core.read_answer import validated

PAGE = 150_000  # characters; escaped as JSON, still under the size that `seat` asks of the host
CLAIM_SECONDS = 600
MAX_DISPATCHES = 2
MAX_PROBES_TRIED = 8


class Dispatch(TypedDict):
    """A sub-agent that the main model is to start."""

    agent: str
    model: str
    ticket: str


class BriefPage(TypedDict, total=False):
    """What `seat` gives. A brief that fits one page has only the first two."""

    brief: str
    schema: Json
    page: int
    pages: int
    do: str


class Tickets:
    """A run's tickets. Who holds which dies with this process, and all are then handed out anew."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._held_until: dict[str, float] = {}  # on the monotonic clock
        self._handed_out: set[str] = set()
        self.roles_ahead: dict[str, str] = {}  # by stand-in ticket
        self._brief_sizes: dict[str, int] = {}
        # This tells another window on the same run that our agents may be at work.
        self._at_work = Lock(run.journal.file("seats.lock"))

    def open(self) -> list[Ticket]:
        """Returns the tickets that wait for an answer, by part and then in seat order."""
        visit = self._run.state.visit
        waiting = [ticket for call, ticket in visit.tickets.items() if not visit.is_settled(call)]
        if not waiting:
            return []
        order = [*self._run.state.preset["seats"], *self._run.roles]
        return sorted(waiting, key=lambda ticket: (ticket.call.part, order.index(ticket.call.role)))

    def idle(self) -> list[Ticket]:
        """Returns the tickets for sub-agents on which none is working."""
        for_agents = [ticket for ticket in self.open() if ticket.model != HAND]
        not_ours = [ticket for ticket in for_agents if ticket.id not in self._held_until]
        claimed = list(filter(_is_freshly_claimed, not_ours))
        if claimed and not self._at_work.acquire(wait=False):  # another window has them
            return [ticket for ticket in not_ours if ticket not in claimed]
        return not_ours

    def is_new(self, ticket: Ticket) -> bool:
        return ticket.id not in self._handed_out

    def hand_out(self, tickets: list[Ticket]) -> list[Dispatch]:
        self._handed_out.update(ticket.id for ticket in tickets)
        return [
            {"agent": self.agent(ticket.call.role), "model": ticket.model, "ticket": ticket.id}
            for ticket in tickets
        ]

    def hand_out_ahead(self) -> list[Dispatch]:
        """Returns a stand-in ticket for each seat that is likely to follow this round alone.

        The host holds such an agent back until its seat opens, which saves the main model a turn.
        """
        dispatches: list[Dispatch] = []
        for role in upcoming.lone_seats(self._run.state):
            if self._run.router.holder(role, hosted=True) != CLAUDE:
                continue
            stand_in = new_ticket(self._run.state.id)
            self.roles_ahead[stand_in] = role
            model = chain.claude_model_of(self._run, role)
            dispatches.append({"agent": self.agent(role), "model": model, "ticket": stand_in})
        return dispatches

    def agent(self, role: str) -> str:
        """Returns the role's agent. A project's own role borrows the orchestrator."""
        return f"ensembra:{role if self._run.roles[role]['prompt'] else ORCHESTRATOR}"

    def runs_on(self, ticket: Ticket, model: str) -> bool:
        """Returns whether an agent started with this `model`, or none, is on the ticket's model."""
        agent = self.agent(ticket.call.role).removeprefix("ensembra:")
        return (model or default_model(agent)) == ticket.model

    def find(self, ticket_id: str) -> Ticket:
        state = self._run.state
        with self._run.changed:
            self._run.journal.refresh()
            for ticket in self.open():
                if ticket.id == ticket_id:
                    return ticket
        issued = {ticket.id for visit in state.visits for ticket in visit.tickets.values()}
        if ticket_id in issued:
            raise EnsembraError(
                "ticket-used",
                f"Ticket {ticket_id} has been used or withdrawn. There is nothing more to do for "
                f"it.",
            )
        raise EnsembraError(
            "no-such-ticket",
            f"Run {state.id} has no ticket {ticket_id}. Use one exactly as it was given.",
        )

    def claim(self, ticket_id: str, page: int = 1) -> BriefPage:
        """Claims a ticket, and returns one page of its brief with the schema of its answer."""
        run = self._run
        with run.changed:
            ticket = self.find(ticket_id)
            text = redact(render(brief(run, ticket.call)))
            pages = math.ceil(len(text) / PAGE) if run.hosted else 1
            if not 1 <= page <= pages:
                raise EnsembraError("no-such-page", f"page must be from 1 to {pages}.")
            if ticket.claimed_at is None:
                run.record({"kind": "claimed", "call": ticket.call})
            self._held_until[ticket_id] = time.monotonic() + CLAIM_SECONDS
            self._handed_out.add(ticket_id)
            self._at_work.acquire(wait=False)
            self._brief_sizes[ticket_id] = len(text)
            schema = answer_schema(run.state, ticket.call)
        if pages == 1:
            return {"brief": text, "schema": schema}
        is_last = page == pages
        return {
            "brief": text[(page - 1) * PAGE : page * PAGE],
            "schema": schema,
            "page": page,
            "pages": pages,
            "do": "This is the last page."
            if is_last
            else f"Read page {page + 1} before you answer.",
        }

    def answer(self, ticket_id: str, raw: object, attested: bool, cancel: Cancel) -> None:
        run = self._run
        with run.changed:
            ticket = self.find(ticket_id)
            visit = run.state.visit.index
            schema = answer_schema(run.state, ticket.call)
        body = check_answer(run, schema, cancel, raw)
        by = agent_usage.as_the_host_knows(run, ticket, self._who_answered(ticket, body, attested))
        with run.changed:
            call = self.find(ticket_id).call  # it may have been answered or withdrawn meanwhile
            run.record({"kind": "answered", "call": call, "body": body, "by": by}, visit)

    def try_probe(self, ticket_id: str, raw: object, cancel: Cancel) -> Probed:
        """Runs a probe for a seat that has not answered yet, and returns what it showed."""
        from ensembra.conductor.measure import probing  # here, as few seats need it

        run = self._run
        with run.changed:
            call = self.find(ticket_id).call
            if call.kind not in ("audit", "final") or not can_probe(run.state):
                raise EnsembraError("no-probes", "This seat cannot run probes. Answer by reading.")
            if run.state.visit.tickets[call].probes_tried >= MAX_PROBES_TRIED:
                raise EnsembraError(
                    "no-probes", f"You have tried {MAX_PROBES_TRIED} probes. Give your answer now."
                )
            probe = cast("Probe", validated(raw, PROBE_SCHEMA))
            run.record({"kind": "probed", "call": call})
            self._held_until[ticket_id] = time.monotonic() + CLAIM_SECONDS
        return probing.run_probes(run, [probe], cancel)[0]

    def _who_answered(self, ticket: Ticket, body: Json, attested: bool) -> By:
        seconds = round(max(0, time.time() - (ticket.claimed_at or ticket.at)), 1)
        if not self._run.hosted or ticket.model == HAND:
            return {"link": HAND, "model": "", "seconds": seconds}
        return {
            "link": CLAUDE,
            "model": ticket.model,
            "seconds": seconds,
            "attested": attested,
            "estimated": True,
            "tokens_in": self._brief_sizes.get(ticket.id, 0) // CHARS_PER_TOKEN,
            "tokens_out": len(json.dumps(body)) // CHARS_PER_TOKEN,
        }

    def skip(self, ticket_id: str) -> None:
        with self._run.changed:
            call = self.find(ticket_id).call
            self._run.record({"kind": "failed", "call": call, "reason": "skipped by the user"})

    def let_go(self, ticket_id: str) -> None:
        """Frees a ticket, and counts nothing against its seat."""
        with self._run.changed:
            self._held_until.pop(ticket_id, None)
            self._handed_out.discard(ticket_id)

    def release(self, ticket_id: str, why: str) -> None:
        """Frees the ticket of an agent that has gone. The second time, its seat has failed."""
        run = self._run
        with run.changed:
            if ticket_id not in self._held_until:  # two hooks can report one stop
                return
            self.let_go(ticket_id)
            ticket = next((ticket for ticket in self.open() if ticket.id == ticket_id), None)
            if ticket is None:
                return
            if ticket.releases + 1 < MAX_DISPATCHES:
                run.record({"kind": "released", "call": ticket.call, "reason": why})
            else:
                run.record({"kind": "failed", "call": ticket.call, "reason": f"{why}, twice"})

    def release_overdue(self) -> None:
        for ticket_id, until in list(self._held_until.items()):
            if time.monotonic() > until:
                self.release(ticket_id, "its agent did not answer in time")
        if not any(ticket.id in self._held_until for ticket in self.open()):
            self._at_work.release()

    def forget_holders(self) -> None:
        self._held_until.clear()
        self._handed_out.clear()


def _is_freshly_claimed(ticket: Ticket) -> bool:
    return bool(ticket.claimed_at and abs(time.time() - ticket.claimed_at) < CLAIM_SECONDS)
