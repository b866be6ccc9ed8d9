"""Undo and publish. `report` acts only on an accepted form, and the host confirms a `decide`."""

from __future__ import annotations

import argparse
import queue
import shlex
from typing import TYPE_CHECKING, NoReturn

from ensembra.errors import EnsembraError, unknown
from ensembra.features.after_run import dialogue, publish, undo
from ensembra.features.after_run.dialogue import NO, Question, Unconfirmed
from ensembra.features.after_run.options import (
    PublishOptions,
    UndoOptions,
    parse_publish,
    parse_undo,
)
from ensembra.mcp.forms import Form, FormAnswer, show_form
from ensembra.mcp.session import ToolCall
from ensembra.text import one_line

if TYPE_CHECKING:
    from ensembra.conductor.replies import Reply

_UNCHANGED = "Nothing was changed."


class _Parser(argparse.ArgumentParser):
    """Refuses in one line, and never prints or exits."""

    def __init__(self, command: str) -> None:
        super().__init__(command, add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        usage = self.format_usage().removeprefix("usage: ")
        line = f"{message[0].upper()}{message[1:]}. Usage: {usage}"
        raise EnsembraError("bad-usage", one_line(line))


def offer(call: ToolCall, kind: str, words: str) -> Reply:
    """Previews an undo or a publish. The model writes `words`, so no option in them is a yes."""
    given = _split(words)
    if kind == "undo":
        return _undo(call, parse_undo(_Parser(kind), given)._replace(yes=False))
    options = parse_publish(_Parser(kind), given)
    return _publish(call, options._replace(yes=False, earlier="", push=False, hooks=False))


def act(call: ToolCall, choice: str, run: str) -> Reply:
    """Carries out a choice such as `undo --all`, which the user has confirmed to the host."""
    kind, *given = _split(choice)
    if kind == "undo":
        to_undo = parse_undo(_Parser(kind), given)
        return _undo(call, to_undo._replace(run=run or to_undo.run, yes=True))
    if kind != "publish":
        raise unknown("choice", kind, ("undo", "publish"))
    options = parse_publish(_Parser(kind), given)
    options = options._replace(run=run or options.run, yes=True)
    return _only_push(call, options) if options.push else _publish(call, options)


def _split(text: str) -> list[str]:
    """Returns the words as a shell would split them."""
    try:
        return shlex.split(text)
    except ValueError:
        raise EnsembraError("bad-usage", "A quotation mark is not closed. Close it.") from None


def _undo(call: ToolCall, options: UndoOptions) -> Reply:
    plan = undo.prepare(call.conductor.project, options)
    report, unconfirmed = dialogue.ask_and_undo(plan, options, _FormAsker(call).ask)
    if unconfirmed is None:
        return _done(report["run"], report["say"])
    if unconfirmed.was_declined:
        return _done(report["run"], _UNCHANGED)
    flags = {"--all": options.unplanned_too, "--whole": options.whole}
    choice = " ".join(["undo", *(flag for flag, is_given in flags.items() if is_given)])
    return _ask(report["run"], report["say"], [choice])


def _publish(call: ToolCall, options: PublishOptions) -> Reply:
    plan = publish.prepare(call.conductor.project, options.run, options.branch, options.ignored)
    asker = _FormAsker(call)
    report, ending = dialogue.ask_and_publish(plan, options, asker.ask, asker.tell, call.cancel)
    run = report["run"]
    if isinstance(ending, Unconfirmed):
        if ending.was_declined:
            return _done(run, _UNCHANGED)
        return _ask(run, report["say"], _as_choices(ending.question, options))
    if ending.unconfirmed and not ending.unconfirmed.was_declined:
        question = ending.unconfirmed.question
        return _ask(run, f"{report['say']}\n{question.text}", _as_choices(question, options))
    return _done(run, f"{report['say']}\n{ending.say}")


def _as_choices(question: Question, options: PublishOptions) -> list[str]:
    """Returns the question's answers as `decide` takes them."""
    rest = []
    if options.branch and question.topic != "push":
        rest += ["--branch", options.branch]
    if options.ignored:
        rest += ["--ignored", options.ignored]
    if options.hooks:
        rest.append("--hooks")
    ways = [["--push"] if question.topic == "push" else []]
    if question.topic == "earlier":
        ways = [["--earlier", choice] for choice in question.choices]
    if question.hooks:
        ways += [[*way, "--hooks"] for way in ways]
    return [shlex.join(["publish", *way, *rest]) for way in ways]


def _only_push(call: ToolCall, options: PublishOptions) -> Reply:
    plan = publish.prepare(call.conductor.project, options.run, options.branch, options.ignored)
    if plan.files:
        raise EnsembraError(
            "push-before-commit",
            "A push needs a yes of its own, after the commit. Publish without --push first.",
        )
    line = publish.send(plan.run, publish.due_push(plan.run), options.hooks, call.cancel)
    return _done(plan.run.state.id, line)


class _FormAsker:
    """Asks in forms. The user sees nothing else of a call under way, so news goes in the next."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call
        self._news: list[str] = []

    def tell(self, text: str) -> None:
        self._news.append(text)

    def ask(self, question: Question) -> str | None:
        """Returns the choice, NO, or None without an answer. A cancelled call stops listening."""
        call = self._call
        if not call.session.can_elicit:
            return None
        form = Form("\n".join([*self._news, question.text]), [NO, *question.answers])
        answers: queue.SimpleQueue[FormAnswer] = queue.SimpleQueue()
        with call.cancel.stopping(lambda: answers.put(FormAnswer())):
            show_form(call.session.wire, form, answers.put)
            answer = answers.get()
        call.cancel.check()
        return NO if answer.was_declined else answer.choice


def _ask(run: str, say: str, choices: list[str]) -> Reply:
    do = (
        "Show the user `say`, ask, and stop. Only on their own yes, call decide with `run` and "
        "their choice."
    )
    return {"run": run, "step": "ask", "say": say, "do": do, "choices": choices}


def _done(run: str, say: str) -> Reply:
    do = "Show the user `say` as it is, and stop."
    return {"run": run, "step": "done", "say": say, "do": do}
