"""Tickets: seats that a sub-agent or a person answers through `seat`."""

from __future__ import annotations

import json
import time
from typing import Any

from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.chain import HAND
from ensembra.conductor.calls.check_answer import accepted
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline import schemas
from ensembra.pipeline.model.state import Ticket
from ensembra.pipeline.model.steps import ORCHESTRATOR
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.redact import redact
from ensembra.sections import render
from ensembra.store.config import roles
from ensembra.store.files import Lock

PAGE = (
    150_000  # characters; escaped as JSON, still under the result size that `seat` asks of the host
)
CLAIM_SECONDS = 600
LAUNCH_SECONDS = 60
MAX_DISPATCHES = 2


class Seats:
    """Who is working on which ticket dies with this process: after a restart, all are handed out anew."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._held: dict[str, float] = {}  # until when, on the monotonic clock
        self._seated = Lock(
            run.journal.file("seats.lock")
        )  # tells another window that our agents may be at work
        self._handed: set[str] = set()
        self._brief_sizes: dict[str, int] = {}

    def open(self) -> list[Ticket]:
        visit = self._run.state.visit
        order = (
            [*self._run.state.preset.get("seats", ()), *self._run.roles] if visit.tickets else []
        )
        waiting = [ticket for ticket in visit.tickets.values() if not visit.settled(ticket.call)]
        return sorted(waiting, key=lambda ticket: (ticket.call.part, order.index(ticket.call.role)))

    def idle(self) -> list[Ticket]:
        """Tickets for sub-agents on which none is working."""
        tickets = [
            ticket
            for ticket in self.open()
            if ticket.model != HAND and ticket.code not in self._held
        ]
        claimed = [
            t for t in tickets if t.claimed_at and abs(time.time() - t.claimed_at) < CLAIM_SECONDS
        ]
        elsewhere = claimed and not self._seated.acquire(wait=False)
        return [ticket for ticket in tickets if not (elsewhere and ticket in claimed)]

    def is_new(self, ticket: Ticket) -> bool:
        return ticket.code not in self._handed

    def hand_out(self, tickets: list[Ticket]) -> list[Json]:
        self._handed.update(ticket.code for ticket in tickets)
        return [{"agent": self.agent(t), "model": t.model, "ticket": t.code} for t in tickets]

    def agent(self, ticket: Ticket) -> str:
        """A project's own role has no agent in the plugin; the orchestrator takes on its lens."""
        role = ticket.call.role
        return f"ensembra:{role if self._run.roles[role]['prompt'] else ORCHESTRATOR}"

    def runs_on(self, ticket: Ticket, model: str) -> bool:
        """Whether an agent started with this `model` parameter, or with none, is on the ticket's model."""
        return (model or roles.default_model(self.agent(ticket).partition(":")[2])) == ticket.model

    def find(self, code: str) -> Ticket:
        state = self._run.state
        with self._run.changed:
            self._run.journal.refresh()
            for ticket in self.open():
                if ticket.code == code:
                    return ticket
        if any(ticket.code == code for visit in state.visits for ticket in visit.tickets.values()):
            raise EnsembraError(
                f"Ticket {code} has been used or withdrawn. There is nothing more to do for it."
            )
        raise EnsembraError(
            f"Run {state.id} has no ticket {code}. Use one exactly as it was given."
        )

    def launched(self, code: str) -> None:
        """The host is starting an agent, which may take a while to make its first call."""
        self._held.setdefault(self.find(code).code, time.monotonic() + LAUNCH_SECONDS)

    def brief(self, code: str, page: int, attested: bool) -> Json:
        run = self._run
        with run.changed:
            ticket = self.find(code)
            text = redact(render(brief(run, ticket.call, has_prompt=attested)))
            pages = -(-len(text) // PAGE) if run.hosted else 1
            if not 1 <= page <= pages:
                raise EnsembraError(f"page must be from 1 to {pages}.")
            if ticket.claimed_at is None:
                run.record("claimed", call=ticket.call)
            self._held[code] = time.monotonic() + CLAIM_SECONDS
            self._seated.acquire(wait=False)
            self._brief_sizes[code] = len(text)
            reply: Json = {"brief": text, "schema": schemas.schema(run.state, ticket.call)}
        if pages > 1:
            more = (
                f"Read page {page + 1} before you answer."
                if page < pages
                else "This is the last page."
            )
            reply.update(
                brief=text[(page - 1) * PAGE : page * PAGE], page=page, pages=pages, do=more
            )
        return reply

    def answer(self, code: str, raw: Any, attested: bool) -> None:
        run = self._run
        with run.changed:
            ticket, visit = self.find(code), run.state.visit.index
            schema = schemas.schema(run.state, ticket.call)
        body = accepted(run, ticket.call, schema, raw)
        by: Json = {
            "link": HAND,
            "model": "",
            "seconds": round(max(0, time.time() - (ticket.claimed_at or ticket.at)), 1),
        }
        if run.hosted and ticket.model != HAND:
            read = self._brief_sizes.get(code, 0) + len(run.roles[ticket.call.role]["prompt"])
            sizes = {
                "tokens_in": read // CHARS_PER_TOKEN,
                "tokens_out": len(json.dumps(body)) // CHARS_PER_TOKEN,
            }
            by.update(link="claude", model=ticket.model, attested=attested, estimated=True, **sizes)
        with run.changed:
            run.record("answered", visit, call=self.find(code).call, body=body, by=by)

    def skip(self, code: str) -> None:
        with self._run.changed:
            self._run.record("failed", call=self.find(code).call, reason="skipped by the user")

    def release(self, code: str, why: str) -> None:
        """The agent is gone without an answer. The seat is dispatched once more, and then counts as failed."""
        with self._run.changed:
            if self._held.pop(code, None) is None:  # two hooks can report one stop
                return
            self._handed.discard(code)
            for ticket in self.open():
                if ticket.code == code and ticket.releases + 1 < MAX_DISPATCHES:
                    self._run.record("released", call=ticket.call, reason=why)
                elif ticket.code == code:
                    self._run.record("failed", call=ticket.call, reason=f"{why}, twice")

    def expire(self) -> None:
        for code, until in list(self._held.items()):
            if time.monotonic() > until:
                self.release(code, "its agent did not answer in time")
        if not any(ticket.code in self._held for ticket in self.open()):
            self._seated.release()

    def forget_holders(self) -> None:
        self._held.clear()
        self._handed.clear()
