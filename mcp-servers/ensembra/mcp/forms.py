"""Puts a choice to the user in a form of the client's own, which no model can fill in."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.mcp.jsonrpc import Wire


class Form(NamedTuple):
    message: str
    choices: Sequence[str]
    has_note: bool = False


class FormAnswer(NamedTuple):
    choice: str | None = None  # None for anything but a whole, accepted form
    note: str = ""
    was_declined: bool = False


class ShownForm:
    """A form that may outlive the call that showed it."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        self.bug: Exception | None = None  # from taking its answer, for the next call to raise


def show_form(wire: Wire, form: Form, then: Callable[[FormAnswer], None]) -> None:
    """Sends the form, and does not wait. The reader's thread calls `then` once it is closed."""
    fields: Json = {"choice": {"type": "string", "title": "Choice", "enum": list(form.choices)}}
    if form.has_note:
        fields["note"] = {"type": "string", "title": "Note"}
    schema = {"type": "object", "properties": fields, "required": ["choice"]}
    params = {"message": form.message, "requestedSchema": schema}
    wire.ask("elicitation/create", params, lambda result: then(_answer_in(result, form)))


def _answer_in(result: object, form: Form) -> FormAnswer:
    if not isinstance(result, dict):
        return FormAnswer()
    if result.get("action") == "decline":
        return FormAnswer(was_declined=True)
    content = result.get("content")
    is_accepted = result.get("action") == "accept"
    if is_accepted and isinstance(content, dict) and content.get("choice") in form.choices:
        return FormAnswer(content["choice"], str(content.get("note") or ""))
    return FormAnswer()
