"""`ensembra publish [run] [--yes] [--earlier leave|include] [--branch NAME] [--hooks] [--push]`"""

from __future__ import annotations

import os

from ensembra.cancel import Cancel
from ensembra.cli.confirm import ask_at_terminal
from ensembra.cli.console import prompt, report, show
from ensembra.cli.parser import Parser
from ensembra.features.after_run import dialogue, publish
from ensembra.features.after_run.dialogue import WITH_HOOKS, PushEnding, Question, Unconfirmed
from ensembra.features.after_run.options import parse_publish
from ensembra.store.project import Project

NOT_PUSHED = 1
_EPILOG = "Without --yes it asks first; with nobody at the terminal it only shows the commit."


def main(words: list[str], as_json: bool) -> int:
    options = parse_publish(Parser("publish", _EPILOG), words)
    plan = publish.prepare(Project(os.getcwd()), options.run, options.branch, options.ignored)

    def ask(question: Question) -> str | None:
        # --yes is for scripts, so it asks nothing, and it is no yes to a push.
        return None if options.yes else _ask_with_hooks(question)

    def tell(text: str) -> None:
        if not as_json:
            show(text)

    told, ending = dialogue.ask_and_publish(plan, options, ask, tell, Cancel())
    if isinstance(ending, Unconfirmed):
        _report_preview(told, ending.question, as_json)
        return 0
    _report_push(told, ending, as_json)
    return NOT_PUSHED if ending.error else 0


def _ask_with_hooks(question: Question) -> str | None:
    answer = ask_at_terminal(question)
    if answer is None or answer not in question.choices or not question.hooks:
        return answer
    typed = prompt(f"Run your hooks ({', '.join(question.hooks)})? [y/N]") or ""
    return answer + WITH_HOOKS if typed.lower() in ("y", "yes") else answer


def _report_preview(told: publish.Report, question: Question, as_json: bool) -> None:
    needed = "--yes"
    if question.topic == "earlier":
        needed += f" and --earlier {'|'.join(question.choices)}"
    say = f"{told['say']}\nNothing was changed. To go ahead, add {needed}."
    if question.hooks:
        say += " To run your hooks, add --hooks too."
    report(as_json, {**told, "say": say, "pushed": False}, say)


def _report_push(told: publish.Report, ending: PushEnding, as_json: bool) -> None:
    """Prints what became of the push. As text, the commit has been shown already."""
    line = ending.say
    due = ending.due
    if ending.unconfirmed and due:
        line += f" To send {due.branch} to {due.remote}: ensembra publish {told['run']} --push"
    whole = {**told, "say": f"{told['say']}\n{line}", "pushed": ending.is_pushed}
    if due and ending.is_pushed and ending.ran_hooks:
        whole["hooks_run"] = told["hooks_run"] + due.hooks
    elif due and ending.is_pushed:
        whole["hooks_not_run"] = told["hooks_not_run"] + due.hooks
    if ending.error:
        whole.update(error=str(ending.error), code=ending.error.code)
    report(as_json, whole, line)
