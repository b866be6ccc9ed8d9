"""Puts the questions of undo and publish to the person at the terminal."""

from __future__ import annotations

from ensembra.cli.console import attended, prompt
from ensembra.features.after_run.dialogue import NO, Question

_YES_OR_NO = {"undo": "\nUndo it? [y/N]", "commit": "\nCommit it? [y/N]", "push": " [y/N]"}


def ask_at_terminal(question: Question) -> str | None:
    """Returns the choice, NO for anything else that is typed, or None if nobody is there."""
    if not attended():
        return None
    if question.topic == "earlier":
        typed = _read(f"{question.text}\nType {', '.join(question.choices)} or cancel.")
        return typed if typed in question.choices else NO
    typed = _read(question.text + _YES_OR_NO[question.topic])
    return question.choices[0] if typed in ("y", "yes") else NO


def _read(text: str) -> str:
    return (prompt(text) or "").lower()
