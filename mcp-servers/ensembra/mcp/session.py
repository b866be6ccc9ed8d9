"""Runs tool calls side by side, and turns any failure into one line for the caller."""

from __future__ import annotations

import json
import os
import threading
import time
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError, Interrupted, explain, unknown
from ensembra.json_schema import Json, conform
from ensembra.mcp.catalog import HOOK, ROLE_TOOLS, TOOLS
from ensembra.mcp.hooks import Hooks
from ensembra.mcp.jsonrpc import Wire
from ensembra.redact import redact

if TYPE_CHECKING:
    from ensembra.conductor.conductor import Conductor

DRAIN_SECONDS = 2
# Each tool is the function of its name in one of these modules: (call, **arguments) -> object or text.
_MODULES = {"search": "search", "settings": "settings", "report": "report"}


class ToolCall:
    def __init__(self, session: Session, name: str, meta: Json) -> None:
        self.session, self.name, self.cancel = session, name, Cancel()
        self.tool_use = str(meta.get("claudecode/toolUseId", ""))
        self._token, self._lines = meta.get("progressToken"), 0

    @property
    def conductor(self) -> Conductor:
        return self.session.conductor

    def progress(self, line: str) -> None:
        if self._token is not None:
            self._lines += 1
            params = {"progressToken": self._token, "progress": self._lines, "message": line}
            self.session.wire.send(method="notifications/progress", params=params)


class Session:
    def __init__(self, wire: Wire, can_elicit: bool) -> None:
        self.wire, self.can_elicit = wire, can_elicit
        self.hooks = Hooks(lambda: self.conductor)
        self.forms: dict[
            tuple[str, str], threading.Event
        ] = {}  # by run and question; set once closed
        self._calls: dict[object, tuple[ToolCall, threading.Thread]] = {}
        self._conductor: Conductor | None = None
        self._lock = threading.Lock()

    @property
    def conductor(self) -> Conductor:
        """Loaded on first use, since a session that only ever fires hooks never needs it."""
        with self._lock:
            if self._conductor is None:
                from ensembra.conductor.conductor import Conductor

                self._conductor = Conductor(os.getcwd(), hosted=True)
            return self._conductor

    def begin(self, request: str | int, params: Json) -> None:
        meta = params.get("_meta")
        call = ToolCall(self, params["name"], meta if isinstance(meta, dict) else {})
        thread = threading.Thread(
            target=self._serve, args=(request, call, params.get("arguments")), daemon=True
        )
        self._calls[request] = (call, thread)
        thread.start()

    def _serve(self, request: str | int, call: ToolCall, arguments: Any) -> None:
        failed = False
        try:
            reply = self._perform(call, {} if arguments is None else arguments)
            text = (
                reply
                if isinstance(reply, str)
                else json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
            )
        except Interrupted:
            text, failed = "The call was interrupted. Call advance to go on.", True
        except Exception as error:  # no call may end the server
            text, failed = redact(explain(error)), True
        if not call.cancel.is_set:
            with suppress(OSError):  # the host has gone, and the reader is about to notice
                self.wire.send(
                    id=request,
                    result={"content": [{"type": "text", "text": text}], "isError": failed},
                )
        self._calls.pop(request, None)

    def _perform(self, call: ToolCall, arguments: Any) -> Any:
        if not isinstance(arguments, dict):
            raise EnsembraError("arguments must be an object.")
        if call.name == HOOK:
            if call.tool_use:
                raise EnsembraError("Only the host's hooks may call this.")
            return self.hooks.handle({name: str(value) for name, value in arguments.items()})
        module = import_module(f"ensembra.mcp.tools.{_MODULES.get(call.name, 'runs')}")
        return getattr(module, "consult" if call.name in ROLE_TOOLS else call.name)(
            call, **_checked(call.name, arguments)
        )

    def cancel(self, request: object) -> None:
        found = self._calls.get(request) if isinstance(request, (str, int)) else None
        if found:
            found[0].cancel.set()

    def drain(self) -> None:
        """At end of input, quick calls still get their replies."""
        deadline = time.monotonic() + DRAIN_SECONDS
        for _, thread in list(self._calls.values()):
            thread.join(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        if self._conductor:
            self._conductor.interrupt()


def _checked(name: str, arguments: Json) -> Json:
    schema = next(tool["inputSchema"] for tool in TOOLS if tool["name"] == name)
    fields = schema["properties"]
    given = {key: value for key, value in arguments.items() if value is not None}
    for key in given:
        if key not in fields:
            raise unknown("argument", key, fields)
    for key in schema["required"]:
        if key not in given:
            raise EnsembraError(f"{name} needs the argument `{key}`.")
    # An open object, such as an answer, is checked by whoever knows its shape.
    closed = {
        key for key, field in fields.items() if field["type"] != "object" or "properties" in field
    }
    return {
        key: conform(value, fields[key], key) if key in closed else value
        for key, value in given.items()
    }
