"""Preview, confirm, act: the order in which undo and publish ask, for every entry point.

An entry point gives `ask`, which puts a question to the user in its own way. It gets back how the
dialogue ended, and says in its own words how to go on from a question that got no yes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Optional

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError, with_code
from ensembra.evidence.writing.push import Push
from ensembra.features.after_run import publish, undo
from ensembra.features.after_run.options import PublishOptions, UndoOptions

NO = "no"
WITH_HOOKS = " with hooks"  # after a choice, the user's yes to their hooks too


class Question(NamedTuple):
    # "earlier" is the question about the commit, when the user's own changes need a choice too.
    topic: Literal["undo", "commit", "earlier", "push"]
    text: str
    choices: list[str]  # each is a yes
    hooks: Sequence[str] = ()  # those that the user may have run as well

    @property
    def answers(self) -> list[str]:
        """Returns every way to say yes."""
        if not self.hooks:
            return self.choices
        return [*self.choices, *(choice + WITH_HOOKS for choice in self.choices)]


# Returns one of the question's answers, or NO, or None if the user gave no answer.
AskUser = Callable[[Question], Optional[str]]


class Unconfirmed(NamedTuple):
    """The question at which a dialogue ended, for want of a yes."""

    question: Question
    was_declined: bool  # otherwise it is still open


class UndoEnding(NamedTuple):
    report: undo.Report
    unconfirmed: Unconfirmed | None = None


class PushEnding(NamedTuple):
    say: str
    due: Push | None = None  # None if Ensembra will not push
    is_pushed: bool = False
    ran_hooks: bool = False
    unconfirmed: Unconfirmed | None = None
    error: EnsembraError | None = None  # why a push that the user wanted was not made


class PublishEnding(NamedTuple):
    report: publish.Report
    ending: Unconfirmed | PushEnding  # the first if the commit got no yes


def ask_and_undo(plan: undo.Undo, options: UndoOptions, ask: AskUser) -> UndoEnding:
    preview = undo.preview(plan)
    if plan.is_empty:
        return UndoEnding(preview)
    if not options.yes:
        question = Question("undo", preview["say"], ["undo"])
        answer = ask(question)
        if answer not in question.choices:
            return UndoEnding(preview, Unconfirmed(question, answer == NO))
    return UndoEnding(undo.perform(plan))


def ask_and_publish(
    plan: publish.Publication,
    options: PublishOptions,
    ask: AskUser,
    tell: Callable[[str], None],
    cancel: Cancel,
) -> PublishEnding:
    """Commits and then pushes, each on a yes of its own. `tell` hears of the commit in between."""
    earlier = options.earlier
    with_hooks = options.hooks
    if plan.files and not options.yes:
        preview = publish.preview(plan, with_hooks)
        offered = [] if with_hooks else plan.hooks
        if plan.choices and not earlier:
            question = Question("earlier", preview["say"], plan.choices, offered)
        else:
            question = Question("commit", preview["say"], ["commit"], offered)
        answer = ask(question)
        if answer is None or answer not in question.answers:
            return PublishEnding(preview, Unconfirmed(question, answer == NO))
        with_hooks = with_hooks or answer.endswith(WITH_HOOKS)
        if question.topic == "earlier":
            earlier = answer.removesuffix(WITH_HOOKS)
    report = publish.perform(plan, earlier, with_hooks, cancel)
    tell(report["say"])
    return PublishEnding(report, _ask_and_push(plan.run, options, ask, cancel))


def _ask_and_push(run: Run, options: PublishOptions, ask: AskUser, cancel: Cancel) -> PushEnding:
    """Pushes on a yes. A refusal is not raised: the commit stands, and the user must hear of it."""
    try:
        due = publish.due_push(run)
    except EnsembraError as error:
        return _failed(error) if options.push else PushEnding(f"Not pushed. {error}")
    with_hooks = options.hooks
    if not options.push:
        offered = [] if with_hooks else due.hooks
        question = Question("push", publish.push_question(due, with_hooks), ["push"], offered)
        answer = ask(question)
        if answer is None or answer not in question.answers:
            return PushEnding("Not pushed.", due, unconfirmed=Unconfirmed(question, answer == NO))
        with_hooks = with_hooks or answer.endswith(WITH_HOOKS)
    try:
        line = publish.send(run, due, with_hooks, cancel)
        return PushEnding(line, due, is_pushed=True, ran_hooks=with_hooks)
    except EnsembraError as error:
        return _failed(error)


def _failed(error: EnsembraError) -> PushEnding:
    return PushEnding(f"Not pushed. {with_code(str(error), error.code)}", error=error)
