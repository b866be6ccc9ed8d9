"""Runs tool calls side by side, and turns any failure into one line for the caller."""

from __future__ import annotations

import json
import threading
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError, Interrupted, InvalidAnswer, unknown, with_code
from ensembra.json_schema import Json, conform
from ensembra.mcp.catalog import Tool
from ensembra.mcp.checkouts import Checkouts
from ensembra.mcp.hooks import Hooks
from ensembra.mcp.jsonrpc import Wire
from ensembra.store import crashes

if TYPE_CHECKING:
    from ensembra.conductor.conductor import Conductor
    from ensembra.mcp.forms import ShownForm

DRAIN_SECONDS = 2


class ToolCall:
    """One call under way, and all that a tool can reach from it."""

    def __init__(self, session: Session, name: str, meta: Json) -> None:
        self.session = session
        self.name = name
        self.cancel = Cancel()
        self.tool_use = str(meta.get("claudecode/toolUseId", ""))
        self._progress_token = meta.get("progressToken")
        self._lines_sent = 0

    @cached_property
    def root(self) -> str:
        """Returns the checkout from which the call comes."""
        return self.session.checkouts.root_for(self.tool_use)

    @cached_property
    def conductor(self) -> Conductor:
        return self.session.checkouts.conductor(self.root)

    def turn_to(self, run: str) -> None:
        """Makes the rest of the call work in the checkout in which that run began."""
        self.conductor = self.session.checkouts.conductor_of(run, self.tool_use)

    def send_progress(self, line: str) -> None:
        if self._progress_token is None:
            return
        self._lines_sent += 1
        params = {
            "progressToken": self._progress_token,
            "progress": self._lines_sent,
            "message": line,
        }
        self.session.wire.send(method="notifications/progress", params=params)


class Session:
    def __init__(self, wire: Wire, can_elicit: bool) -> None:
        self.wire = wire
        self.can_elicit = can_elicit
        self.checkouts = Checkouts()
        self.hooks = Hooks(self.checkouts)
        self.forms: dict[tuple[str, str], ShownForm] = {}  # by run and by the question's key
        self._calls: dict[str | int, ToolCall] = {}  # by request, as are the threads
        self._threads: dict[str | int, threading.Thread] = {}

    def begin(self, request: str | int, tool: Tool, params: Json) -> None:
        """Starts the thread that performs a call and sends its reply."""
        meta = params.get("_meta")
        call = ToolCall(self, tool.name, meta if isinstance(meta, dict) else {})
        thread = threading.Thread(
            target=self._serve, args=(request, tool, call, params.get("arguments")), daemon=True
        )
        self._calls[request] = call
        self._threads[request] = thread
        thread.start()

    def _serve(self, request: str | int, tool: Tool, call: ToolCall, arguments: object) -> None:
        try:
            result = _result(_perform(tool, call, arguments), is_error=False)
        except Interrupted:
            line = with_code("The call was interrupted. Call advance to go on.", "interrupted")
            result = _result(line, is_error=True)
        except Exception as error:  # no call may end the server
            result = _result(crashes.account_for(error).line, is_error=True)
        if not call.cancel.is_set:
            with suppress(OSError):  # the host has gone, and the reader is about to notice
                self.wire.send(id=request, result=result)
        self._calls.pop(request, None)
        self._threads.pop(request, None)

    def cancel(self, request: object) -> None:
        call = self._calls.get(request) if isinstance(request, (str, int)) else None
        if call:
            call.cancel.set()

    def drain(self) -> None:
        """Waits a moment at the end of input, so that quick calls still get their replies."""
        deadline = time.monotonic() + DRAIN_SECONDS
        for thread in list(self._threads.values()):
            thread.join(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        self.checkouts.interrupt()


def _result(text: str, is_error: bool) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _perform(tool: Tool, call: ToolCall, arguments: object) -> str:
    """Performs the call, and returns the text of its reply."""
    if arguments is None:
        arguments = {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        raise EnsembraError("bad-argument", "arguments must be an object.")
    reply = tool.perform(call, _checked(tool, arguments) if tool.is_for_models else arguments)
    if isinstance(reply, str):
        return reply
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


def _checked(tool: Tool, arguments: Json) -> Json:
    """Returns the arguments that are not null, and refuses any that the tool's schema does."""
    given = {name: value for name, value in arguments.items() if value is not None}
    for name in given:
        if name not in tool.fields:
            raise unknown("argument", name, tool.fields)
    for name in tool.required:
        if name not in given:
            raise EnsembraError("missing-argument", f"{tool.name} needs the argument `{name}`.")
    return {name: _conformed(name, value, tool.fields[name]) for name, value in given.items()}


def _conformed(name: str, value: object, schema: Json) -> object:
    """Returns the argument in its own type, which hosts and models also send as JSON text."""
    from ensembra.transports.core.read_answer import as_meant  # here, as listing tools needs none

    if name == "answer":  # its ticket knows its shape, and reads text as well
        return value
    try:
        meant = as_meant(value, schema)
        if schema["type"] == "object" and "properties" not in schema and isinstance(meant, dict):
            return meant
        return conform(meant, schema, name)
    except InvalidAnswer as error:
        raise EnsembraError("bad-argument", str(error)) from None
