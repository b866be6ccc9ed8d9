"""Takes one seat down its chain, until a link answers or a ticket is issued."""

from __future__ import annotations

import time
from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor import budget
from ensembra.conductor.accept import accepted
from ensembra.conductor.briefs import brief
from ensembra.conductor.run import Run
from ensembra.pipeline import answers
from ensembra.pipeline.steps import Call
from ensembra.store.journal import new_ticket
from ensembra.store.settings import of_role
from ensembra.transports.link import Fault, Request

HAND = "hand"
_LIGHT_KINDS = ("triage", "terms")


def claude_model(run: Run, call: Call) -> str:
    if call.kind in _LIGHT_KINDS:
        return "haiku"
    return str(of_role(run.state.settings, call.role, "claude_model") or run.roles[call.role]["model"])


def first_choice(run: Run, role: str) -> str:
    """Who is expected to answer for a role, for the user to read."""
    for link in run.router.chain(role):
        if link in ("claude", HAND):
            return f"claude {claude_model(run, Call(role, ''))}" if run.hosted and link != HAND else "by hand"
        if not run.router.absent(link, role):
            return f"{link} {run.router.model(link, role)}"
    return "nobody"


def perform(run: Run, call: Call, visit: int, cancel: Cancel) -> None:
    reasons = []
    for link in run.router.chain(call.role):
        if link in ("claude", HAND):
            if run.hosted and link != HAND:
                budget.admit(run, call, link)
            model = claude_model(run, call) if link == "claude" else HAND
            run.record("ticketed", visit, call=call, ticket=new_ticket(run.state.id), model=model)
            return
        reason = run.router.absent(link, call.role)
        if reason:
            run.note("skipped", f"{link} was skipped: {reason}")
        else:
            budget.admit(run, call, link)
            with run.changed:
                schema = answers.schema(run.state, call)
                sections = brief(run, call)
            started = time.monotonic()
            request = Request(call.role, call.kind, sections, schema, partial(accepted, run, call, schema))
            try:
                body, by = run.router.call(link, request, cancel)
            except Fault as fault:
                reason = str(fault)
                run.record(
                    "tried",
                    visit,
                    call=call,
                    fault=reason,
                    by={"link": link, "model": "", "seconds": time.monotonic() - started},
                )
            else:
                run.record("answered", visit, call=call, body=body, by=by)
                return
        reasons.append(f"{link}: {reason}")
    run.record("failed", visit, call=call, reason="; ".join(reasons))
