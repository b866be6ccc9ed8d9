"""Takes one seat down its chain, until a link answers or a ticket is issued."""

from __future__ import annotations

from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.calls import budget
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.check_answer import accepted
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.pipeline import schemas
from ensembra.pipeline.model.steps import Ask, Call
from ensembra.pipeline.model.table import Signal
from ensembra.store.config import grants
from ensembra.store.config.settings import of_role
from ensembra.store.runs.ids import new_ticket
from ensembra.transports.core.link import (
    CLAUDE,
    HAND,
    LIGHT_KINDS,
    Fault,
    NotAllowed,
    Request,
    Then,
)

__all__ = ["HAND", "claude_model", "first_choice", "perform"]
SKIP = "skip"


def claude_model(run: Run, call: Call) -> str:
    if call.kind in LIGHT_KINDS:
        return "haiku"
    return str(
        of_role(run.state.settings, call.role, "claude_model") or run.roles[call.role]["model"]
    )


def first_choice(run: Run, role: str) -> str:
    """Who is expected to answer for a role, for the user to read."""
    link = run.router.holder(role, run.hosted)
    if link is None or link == HAND:
        return "by hand" if link else "nobody"
    return f"{link} {claude_model(run, Call(role, '')) if link == CLAUDE else run.router.model(link, role)}"


def perform(run: Run, call: Call, visit: int, cancel: Cancel) -> None:
    """Begins again after a question or a crash, and then takes from the journal what each link has already said."""
    if run.state.visits[visit].via is Signal.RETRY:
        run.router.renew(visit)
    reasons: list[str] = []
    for link in run.router.chain(call.role):
        if link == CLAUDE and reasons:
            link = _fallback(run, call, visit)
        if link == SKIP:
            reasons.append("the user declined Claude")
            break
        if link != HAND and not (link == CLAUDE and run.hosted):
            reason = _try(run, call, visit, link, cancel)
            if reason is None:
                return
            reasons.append(f"{link}: {reason}")
        if link in (CLAUDE, HAND):
            if link == CLAUDE and run.hosted:
                budget.admit(run, call, link)
            model = claude_model(run, call) if link == CLAUDE else HAND
            run.record("ticketed", visit, call=call, ticket=new_ticket(run.state.id), model=model)
            return
    run.record("failed", visit, call=call, reason="; ".join(reasons))


def _fallback(run: Run, call: Call, visit: int) -> str:
    if not run.state.settings["claude.ask_first"] or (
        not run.hosted and run.router.obstacle(CLAUDE, call.role)
    ):
        return CLAUDE
    text = (
        f"No other provider could take the {call.role}'s seat. For this round, should such seats go to Claude, "
        "wait for answers by hand, or be skipped?"
    )
    return run.state.decided(Ask(f"fallback:{visit}", text, (CLAUDE, HAND, SKIP)))


def _try(run: Run, call: Call, visit: int, link: str, cancel: Cancel) -> str | None:
    """Records the answer, or gives the reason why this link has none."""
    last = _last_attempt(run, call, visit, link)
    if last.get("gave_up"):
        return str(last["fault"])
    obstacle = run.router.obstacle(link, call.role)
    if obstacle:
        _note_absence(run, call.role, link, obstacle)
        return str(obstacle)
    for caution in run.router.cautions([call.role]):
        run.note("link", caution)
    budget.admit(run, call, link)
    with run.changed:
        schema, sections = schemas.schema(run.state, call), brief(run, call)

    def setback(fault: Fault, gave_up: bool = False) -> None:
        repair = str(fault) if fault.then is Then.REPAIR else ""
        reason = f"invalid answer: {fault}" if repair else str(fault)
        by = fault.by or {"link": link, "model": "", "seconds": 0, "tokens_in": 0, "tokens_out": 0}
        run.record(
            "tried",
            visit,
            call=call,
            link=link,
            fault=reason,
            by=by,
            repair=repair,
            gave_up=gave_up,
        )

    accept, model = (
        partial(accepted, run, call, schema),
        claude_model(run, call) if link == CLAUDE else "",
    )
    request = Request(
        call.role, call.kind, sections, schema, accept, setback, last.get("repair", ""), model
    )
    try:
        body, by = run.router.call(link, request, cancel)
    except Fault as fault:
        setback(fault, gave_up=True)
        return str(fault)
    run.record("answered", visit, call=call, body=body, by=by)
    return None


def _last_attempt(run: Run, call: Call, visit: int, link: str) -> Json:
    with run.changed:
        tried = [
            event
            for event in run.state.events
            if event["kind"] == "tried" and event["visit"] == visit
        ]
    return next(
        (e for e in reversed(tried) if e.get("link") == link and Call(*e["call"]) == call), {}
    )


def _note_absence(run: Run, role: str, link: str, obstacle: Fault) -> None:
    """Shown as it happens only if the user would expect the link to work."""
    if isinstance(obstacle, NotAllowed):
        expected = obstacle.place.name not in grants.answers(run.project, grants.DESTINATIONS)
    else:
        expected = link != CLAUDE and run.router.is_expected(role, obstacle)
    name = "claude -p" if link == CLAUDE else link
    run.note("link" if expected else "skipped", f"{name} was skipped: {obstacle}")
