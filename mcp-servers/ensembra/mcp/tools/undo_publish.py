"""Undo and publish. `report` acts only on a form that the user accepted; `decide` is confirmed by the host."""

from __future__ import annotations

import queue
from contextlib import suppress
from typing import Any

from ensembra.errors import EnsembraError, unknown
from ensembra.features import publish, undo
from ensembra.json_schema import Json
from ensembra.mcp.session import ToolCall

NO = "no"
# Whether each takes a value. The model writes `words`, so there --yes and --push are no yes and are passed over.
_OPTIONS = {
    "undo": {"--all": False, "--yes": False},
    "publish": {"--earlier": True, "--branch": True, "--push": False, "--yes": False},
}


def report(call: ToolCall, kind: str, words: str) -> Json:
    run, options = _parse(kind, words.split())
    return (_offer_undo if kind == "undo" else _offer_commit)(call, run, options)


def act(call: ToolCall, choice: str, run: str, note: str) -> Json:
    kind, *words = choice.split()
    if kind not in _OPTIONS:
        raise unknown("choice", kind, _OPTIONS)
    named, options = _parse(kind, words)
    project, run = call.conductor.project, run or named
    if kind == "undo":
        return _done(undo.perform(undo.prepare(project, run, "--all" in options)))
    plan = publish.prepare(project, run, options.get("--branch", ""))
    if "--push" not in options:
        return _offer_push(call, plan, publish.perform(plan, options.get("--earlier", "")))
    if plan.files:
        raise EnsembraError(
            "A push needs a yes of its own, after the commit. Publish without --push first."
        )
    due, _ = publish.push_question(project)
    return _done({"run": plan.run.state.id, "say": publish.send(plan.run, due, call.cancel)})


def _parse(kind: str, words: list[str]) -> tuple[str, dict[str, str]]:
    run, options, stream = "", {}, iter(words)
    for word in stream:
        name, _, value = word.partition("=")
        if name in _OPTIONS[kind]:
            options[name] = (value or next(stream, "")).strip("\"'") if _OPTIONS[kind][name] else ""
            if _OPTIONS[kind][name] and not options[name]:
                raise EnsembraError(f"{name} needs a value after it.")
        elif word.startswith("-") or run:
            raise unknown("option", name, _OPTIONS[kind])
        else:
            run = word
    return run, options


def _offer_undo(call: ToolCall, run: str, options: dict[str, str]) -> Json:
    plan = undo.prepare(call.conductor.project, run, "--all" in options)
    told = undo.preview(plan)
    if not plan.swaps:
        return _done(told)
    answer = _form(call, told["say"], ["undo"])
    if answer is None:
        return _ask(told, ["undo --all" if "--all" in options else "undo"])
    return _done({**told, "say": "Nothing was changed."} if answer == NO else undo.perform(plan))


def _offer_commit(call: ToolCall, run: str, options: dict[str, str]) -> Json:
    plan = publish.prepare(call.conductor.project, run, options.get("--branch", ""))
    told = publish.preview(plan)
    if plan.files:
        answer = _form(call, told["say"], plan.choices or ["commit"])
        if answer is None:
            branch = f" --branch {plan.branch}" if "--branch" in options else ""
            ways = [f" --earlier {choice}" for choice in plan.choices] or [""]
            return _ask(told, [f"publish{way}{branch}" for way in ways])
        if answer == NO:
            return _done({**told, "say": "Nothing was changed."})
        told = publish.perform(plan, answer)
    return _offer_push(call, plan, told)


def _offer_push(call: ToolCall, plan: publish.Publication, told: Json) -> Json:
    try:
        due, question = publish.push_question(plan.run.project)
        answer = _form(call, f"{told['say']}\n{question}", ["push"])
        if answer is None:
            return _ask({**told, "say": f"{told['say']}\n{question}"}, ["publish --push"])
        line = "Not pushed." if answer == NO else publish.send(plan.run, due, call.cancel)
    except EnsembraError as error:  # the commit stands, and the user must hear of it
        line = f"Not pushed. {error}"
    return _done({**told, "say": f"{told['say']}\n{line}"})


def _form(call: ToolCall, message: str, choices: list[str]) -> str | None:
    """The user's choice, `NO`, or None if no form was answered. A cancelled call stops listening."""
    if not call.session.can_elicit:
        return None
    replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
    field = {"type": "string", "title": "Choice", "enum": [NO, *choices]}
    schema = {"type": "object", "properties": {"choice": field}, "required": ["choice"]}
    with call.cancel.stopping(lambda: replies.put(None)):
        call.session.wire.ask(
            "elicitation/create", {"message": message, "requestedSchema": schema}, replies.put
        )
        result = replies.get()
    call.cancel.check()
    with suppress(TypeError, LookupError):
        if result["action"] == "decline":
            return NO
        if result["action"] == "accept" and result["content"]["choice"] in field["enum"]:
            return str(result["content"]["choice"])
    return None


def _ask(told: Json, choices: list[str]) -> Json:
    do = "Show the user `say`, ask, and stop. Only on their own yes, call decide with `run` and their choice."
    return {"run": told["run"], "step": "ask", "say": told["say"], "do": do, "choices": choices}


def _done(told: Json) -> Json:
    return {
        "run": told["run"],
        "step": "done",
        "say": told["say"],
        "do": "Show the user `say` as it is, and stop.",
    }
