"""The tools that drive a run."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from ensembra.conductor import decisions, replies
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.mcp.catalog import ROLE_TOOLS
from ensembra.mcp.session import ToolCall
from ensembra.pipeline.model.steps import Ask
from ensembra.store.runs.ids import parse_ticket

ADVANCE_SECONDS = 95  # the host moves a call to the background at 120


def start(call: ToolCall, arguments: str) -> Json:
    return drive(call, call.conductor.start(arguments))


def consult(call: ToolCall, prompt: str, paths: Sequence[str] = ()) -> Json:
    return drive(call, call.conductor.consult(ROLE_TOOLS[call.name], prompt, paths))


def advance(
    call: ToolCall,
    run: str = "",
    executed: str = "",
    disputes: Sequence[Json] = (),
    resume: bool = False,
) -> Json:
    run = call.conductor.find(run)
    if disputes and not executed:
        raise EnsembraError("disputes go with `executed`. Give both in one call.")
    with call.conductor.opened(run) as held:
        if executed:
            decisions.hand_in(held, executed, list(disputes))
        elif resume:
            decisions.resume(held)
            call.conductor.driver(run).tickets.forget_holders()
    return drive(call, run, ask_again=resume)


def decide(call: ToolCall, choice: str, run: str = "", note: str = "") -> Any:
    if choice.startswith(("undo", "publish")):
        return import_module("ensembra.mcp.tools.undo_publish").act(call, choice, run, note)
    run = call.conductor.find(run)
    with call.conductor.opened(run) as held:
        decisions.decide(held, choice, note)
    return drive(call, run)


def seat(call: ToolCall, ticket: str, answer: Any = None, page: int = 1) -> Json:
    run, code = parse_ticket(ticket)
    driver = call.conductor.driver(run)
    attested = call.session.hooks.vouches(call.tool_use, code)
    if answer is None:
        return driver.tickets.claim(code, page, attested)
    driver.tickets.answer(code, answer, attested)
    driver.pump()
    return {"accepted": True, "do": "Reply with the one word: done"}


def drive(call: ToolCall, run: str, ask_again: bool = False) -> Json:
    """Advances the run, and puts its questions to the user through forms where the client has them."""
    driver, forms = call.conductor.driver(run), call.session.forms
    deadline, said = time.monotonic() + ADVANCE_SECONDS, []
    while True:
        step = driver.advance(deadline - time.monotonic(), call.cancel, call.progress)
        question = driver.run.state.question
        if step["step"] == "ask" and question and call.session.can_elicit:
            key = (run, question.key)
            if key not in forms or (ask_again and forms[key].is_set()):
                forms[key], ask_again = _show_form(call, run, question), False
            closed = forms.get(key)
            while closed and not closed.wait(0.1) and time.monotonic() < deadline:
                call.cancel.check()
            if driver.run.state.question != question:
                forms.pop(key, None)
                said.append(step["say"].removesuffix(question.text).strip())
                continue
            if closed and not closed.is_set():
                step = {"run": run, **replies.wait("Waiting for your answer.")}
        return {**step, "say": "\n".join(filter(None, [*said, step["say"]]))}


def _show_form(call: ToolCall, run: str, question: Ask) -> threading.Event:
    closed = threading.Event()
    fields: Json = {"choice": {"type": "string", "title": "Choice", "enum": list(question.choices)}}
    if set(question.choices) & set(decisions.NEED_WORDS):
        fields["note"] = {"type": "string", "title": "Note"}

    def take(result: Any) -> None:
        # Anything but a whole, accepted form is no answer, and the step stays `ask`.
        with (
            suppress(EnsembraError, OSError, TypeError, LookupError),
            call.conductor.opened(run) as held,
        ):
            content = result["content"]
            if result["action"] == "accept" and content["choice"] in question.choices:
                decisions.decide(
                    held, content["choice"], str(content.get("note") or ""), question.key
                )
        closed.set()

    schema = {"type": "object", "properties": fields, "required": ["choice"]}
    call.session.wire.ask(
        "elicitation/create", {"message": question.text, "requestedSchema": schema}, take
    )
    return closed
