"""Takes one seat down its chain, until a link answers or a ticket is issued."""

from __future__ import annotations

from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.calls import budget, weak_seats
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.check_answer import check_answer
from ensembra.conductor.calls.kinds.table import KINDS, answer_schema
from ensembra.conductor.calls.narrow_schema import narrowed
from ensembra.conductor.core.run import Run
from ensembra.pipeline.model.events import Tried
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.steps import Ask, Call
from ensembra.pipeline.model.table import Signal
from ensembra.providers import CLAUDE, HAND, PROVIDERS
from ensembra.store.config import grants
from ensembra.store.config.settings import of_role
from ensembra.store.runs.ids import new_ticket
from ensembra.transports.core.link import Fault, NotAllowed, Request, Then

SKIP = "skip"
_LIGHT_MODEL = "haiku"


def first_choice(run: Run, role: str) -> str:
    """Returns who is expected to answer for a role, for the user to read."""
    link = run.router.holder(role, run.hosted)
    if link is None:
        return "nobody"
    if link == HAND:
        return "by hand"
    model = claude_model_of(run, role) if link == CLAUDE else run.router.model(link, role)
    return f"{link} {model}"


def claude_model_of(run: Run, role: str) -> str:
    return str(of_role(run.state.settings, role, "claude_model") or run.roles[role]["model"])


def _claude_model_for(run: Run, call: Call) -> str:
    return _LIGHT_MODEL if KINDS[call.kind].is_light else claude_model_of(run, call.role)


def perform(run: Run, call: Call, visit: int, cancel: Cancel) -> None:
    """Records the call's answer, its ticket or its failure.

    After a question or a crash it begins again, and takes what each link said from the journal.
    """
    if run.state.visits[visit].via is Signal.RETRY:
        run.router.renew(visit)
    reasons: list[str] = []
    for link in run.router.chain(call.role):
        if link == CLAUDE and reasons:
            link = _ask_about_fallback(run, call, visit)
        if link == SKIP:
            reasons.append("the user declined Claude")
            break
        if link == CLAUDE and run.hosted:
            budget.admit(run, call, link)
            _issue_ticket(run, call, visit, _claude_model_for(run, call))
            return
        if link != HAND:
            reason = _try_link(run, call, visit, link, cancel)
            if reason is None:
                return
            reasons.append(f"{link}: {reason}")
        if link == CLAUDE:  # `claude -p` did not answer, so the seat waits for whoever can
            _issue_ticket(run, call, visit, _claude_model_for(run, call))
            return
        if link == HAND:
            _issue_ticket(run, call, visit, HAND)
            return
    run.record({"kind": "failed", "call": call, "reason": "; ".join(reasons)}, visit)


def _issue_ticket(run: Run, call: Call, visit: int, model: str) -> None:
    ticket = new_ticket(run.state.id)
    run.record({"kind": "ticketed", "call": call, "ticket": ticket, "model": model}, visit)


def _ask_about_fallback(run: Run, call: Call, visit: int) -> str:
    """Returns where a seat goes when all other links have failed, asking if the user wants that."""
    if not run.state.settings["claude.ask_first"]:
        return CLAUDE
    if not run.hosted and run.router.obstacle(CLAUDE, call.role):
        return CLAUDE  # it cannot be reached, so nothing would be spent
    text = (
        f"No other provider could take the {call.role}'s seat. For this round, should such seats "
        "go to Claude, wait for answers by hand, or be skipped?"
    )
    return run.state.require_choice(Ask(f"fallback:{visit}", text, (CLAUDE, HAND, SKIP)))


def _try_link(run: Run, call: Call, visit: int, link: str, cancel: Cancel) -> str | None:
    """Records the link's answer, or returns the reason why it has none."""
    last = _last_attempt(run, call, visit, link)
    if last and last["gave_up"]:
        return last["fault"]
    obstacle = run.router.obstacle(link, call.role)
    if obstacle:
        _note_absence(run, call.role, link, obstacle)
        return str(obstacle)
    passed_over = weak_seats.why_passed_over(run, link, call.role)
    if passed_over:
        run.note("link", f"{link}: {passed_over}")
        return passed_over
    for caution in run.router.cautions([call.role]):
        run.note("link", caution)
    budget.admit(run, call, link)
    try:
        with weak_seats.place_in_queue(run, link, call.role, cancel) as switch:
            request = _request(run, call, visit, link, cancel)
            body, by = run.router.call(link, request, switch)
    except Fault as fault:
        _record_setback(run, call, visit, link, fault, gave_up=True)
        if weak_seats.why_passed_over(run, link, call.role):
            run.router.drop_queued(link, call.role)
        return str(fault)
    run.record({"kind": "answered", "call": call, "body": body, "by": by}, visit)
    return None


def _request(run: Run, call: Call, visit: int, link: str, cancel: Cancel) -> Request:
    with run.changed:
        schema = answer_schema(run.state, call)
        sections = brief(run, call)
    last = _last_attempt(run, call, visit, link)
    is_small = run.router.is_small(link, call.role)
    may_enforce = PROVIDERS[link].cli is None
    return Request(
        call.role,
        KINDS[call.kind].is_light,
        sections,
        schema,
        partial(check_answer, run, schema, cancel, is_small=is_small),
        partial(_record_setback, run, call, visit, link),
        last["repair"] if last else "",
        _claude_model_for(run, call) if link == CLAUDE else "",
        narrowed(run, schema, sections, is_small) if may_enforce else None,
    )


def _record_setback(
    run: Run, call: Call, visit: int, link: str, fault: Fault, gave_up: bool = False
) -> None:
    repair = str(fault) if fault.then is Then.REPAIR else ""
    nothing_spent: By = {"link": link, "model": "", "seconds": 0, "tokens_in": 0, "tokens_out": 0}
    attempt: Tried = {
        "kind": "tried",
        "call": call,
        "link": link,
        "fault": f"invalid answer: {fault}" if repair else str(fault),
        "by": fault.by or nothing_spent,
        "repair": repair,
        "gave_up": gave_up,
    }
    run.record(attempt, visit)


def _last_attempt(run: Run, call: Call, visit: int, link: str) -> Tried | None:
    with run.changed:
        attempts = [event for event in run.state.events if event["kind"] == "tried"]
    for attempt in reversed(attempts):
        if (attempt["visit"], attempt["link"], Call(*attempt["call"])) == (visit, link, call):
            return attempt
    return None


def _note_absence(run: Run, role: str, link: str, obstacle: Fault) -> None:
    """Notes a skipped link. It is shown at once only if the user would expect it to work."""
    if isinstance(obstacle, NotAllowed):
        expected = obstacle.place.name not in grants.answers(run.project, grants.DESTINATIONS)
    else:
        expected = link != CLAUDE and run.router.is_expected(role, obstacle)
    name = "claude -p" if link == CLAUDE else link
    run.note("link" if expected else "skipped", f"{name} was skipped: {obstacle}")
