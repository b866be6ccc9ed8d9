"""The tools that drive a run."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TypedDict

from ensembra.conductor import decisions, replies
from ensembra.conductor.calls.tickets import BriefPage
from ensembra.conductor.replies import Reply
from ensembra.errors import EnsembraError
from ensembra.features import find_run
from ensembra.mcp import guard
from ensembra.mcp.forms import Form, FormAnswer, ShownForm, show_form
from ensembra.mcp.session import ToolCall
from ensembra.pipeline import flow
from ensembra.pipeline.model.records import Probed
from ensembra.pipeline.model.steps import Ask
from ensembra.store.runs.ids import parse_ticket

ADVANCE_SECONDS = 95  # the host moves a call to the background at 120
_POLL_SECONDS = 0.1


class Accepted(TypedDict):
    accepted: bool
    do: str


def start(call: ToolCall, arguments: str, context: str = "") -> Reply:
    return _drive(call, call.conductor.start(arguments, context, call.session.hooks.in_plan_mode))


def consult(call: ToolCall, role: str, prompt: str, paths: Sequence[str] = ()) -> Reply:
    return _drive(call, call.conductor.consult(role, prompt, paths))


def advance(
    call: ToolCall,
    run: str = "",
    executed: str = "",
    disputes: Sequence[decisions.Objection] = (),
    resume: bool = False,
) -> Reply:
    call.turn_to(run)
    run = find_run.to_resume(call.conductor.project, run)
    if disputes and not executed:
        raise EnsembraError(
            "missing-argument", "disputes go with `executed`. Give both in one call."
        )
    with call.conductor.opened(run) as held:
        if call.session.hooks.in_plan_mode and not flow.only_plans(held.state, resume):
            raise EnsembraError(
                "plan-mode", f"Run {run} would go on to edits or checks. Leave plan mode first."
            )
        if executed:
            decisions.hand_in(held, executed, list(disputes))
        elif resume:
            decisions.resume(held)
            call.conductor.driver(run).tickets.forget_holders()
    return _drive(call, run, ask_again=resume)


def decide(call: ToolCall, choice: str, run: str = "", note: str = "") -> Reply:
    if choice.startswith(("undo", "publish")):
        from ensembra.mcp.tools import undo_publish  # here, since most runs need neither

        if run:
            call.turn_to(run)
        return undo_publish.act(call, choice, run)
    call.turn_to(run)
    run = find_run.to_resume(call.conductor.project, run)
    with call.conductor.opened(run) as held:
        decisions.decide(held, choice, note)
    return _drive(call, run)


def seat(
    call: ToolCall, ticket: str, answer: object = None, probe: object = None, page: int = 1
) -> BriefPage | Probed | Accepted:
    """Returns a page of the ticket's brief, or tries a probe, or hands an answer in."""
    run, ticket_id = parse_ticket(ticket)
    call.turn_to(run)
    driver = call.conductor.driver(run)
    attested = call.session.hooks.agents.take_attestation(call.tool_use, ticket_id)
    if answer is None and probe is not None:
        return driver.tickets.try_probe(ticket_id, probe, call.cancel)
    if answer is None:
        return driver.tickets.claim(ticket_id, page)
    driver.tickets.answer(ticket_id, answer, attested, call.cancel)
    if attested:
        call.session.hooks.agents.note_accepted(call.tool_use)
    driver.pump()
    return Accepted(accepted=True, do="End with the word done, by SubagentHandback if you have it.")


def _drive(call: ToolCall, run: str, ask_again: bool = False) -> Reply:
    """Advances the run, and puts its questions to the user in forms, if the client has them.

    A form that was closed without an answer is shown again only with `ask_again`.
    """
    driver = call.conductor.driver(run)
    call.session.checkouts.note_driven(run, call.conductor)
    forms = call.session.forms
    deadline = time.monotonic() + ADVANCE_SECONDS
    news: list[str] = []  # what was said with the questions that have been answered meanwhile
    while True:
        step = driver.advance(deadline - time.monotonic(), call.cancel, call.send_progress)
        following = call.conductor.next_milestone(run) if step["step"] == "done" else None
        if following:
            news.append(step["say"])
            run = following
            driver = call.conductor.driver(run)
            call.session.checkouts.note_driven(run, call.conductor)
            continue
        question = driver.run.state.question
        if step["step"] != "ask" or question is None or not call.session.can_elicit:
            break
        key = (run, question.key)
        form = forms.get(key)
        if form is None or (ask_again and form.closed.is_set()):
            form = forms[key] = _ask_in_form(call, run, question)
            ask_again = False
        while not form.closed.wait(_POLL_SECONDS) and time.monotonic() < deadline:
            call.cancel.check()
        if form.bug:
            forms.pop(key, None)
            raise form.bug
        if driver.run.state.question == question:
            if not form.closed.is_set():
                step = {"run": run, **replies.wait("Waiting for your answer.")}
            break
        forms.pop(key, None)
        news.append(step["say"].removesuffix(question.text).strip())
    state = driver.run.state
    if step["step"] == "dispatch" and call.session.hooks.are_on:
        step["agents"] += driver.tickets.hand_out_ahead()
    if state.mode.audits:
        call.session.hooks.guard.stand_down(driver.run.project.root, state)
    offer = guard.offer(state) if step["step"] == "done" else ""
    return {**step, "say": "\n".join(filter(None, [*news, step["say"], offer]))}


def _ask_in_form(call: ToolCall, run: str, question: Ask) -> ShownForm:
    """Shows the question, and records its answer whenever that comes."""
    shown = ShownForm()

    def take(answer: FormAnswer) -> None:
        try:
            if answer.choice is not None:
                with call.conductor.opened(run) as held:
                    decisions.decide(held, answer.choice, answer.note, question.key)
        except (EnsembraError, OSError):  # then it is no answer, and the step stays `ask`
            pass
        except Exception as error:  # raised here, on the reader's thread, it would end the server
            shown.bug = error
        shown.closed.set()

    has_note = any(choice in decisions.NEED_WORDS for choice in question.choices)
    show_form(call.session.wire, Form(question.text, question.choices, has_note), take)
    return shown
