"""The MCP methods. Each tool call gets a thread, so the reader is free for pings and cancels."""

from __future__ import annotations

# The modules `signal` and `threading` would slow the start: `signal` builds enums first.
import _signal  # type: ignore[import-not-found]
import os
import sys
from _thread import allocate_lock, start_new_thread

from ensembra import __version__
from ensembra.mcp.catalog import TABLE, TOOLS
from ensembra.mcp.jsonrpc import INVALID_PARAMS, NO_SUCH_METHOD, Wire

TYPE_CHECKING = False  # importing `typing` would slow the start
if TYPE_CHECKING:
    from ensembra.json_schema import Json
    from ensembra.mcp.session import Session

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WAKE_SECONDS = 0.5
_LONGEST_NAME_SHOWN = 60


class Server:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._can_elicit = False
        self._session: Session | None = None  # made at the first tool call

    def listen(self) -> None:
        for message in self._wire.requests():
            params = message.get("params") or {}
            if "id" in message:
                self._answer(message["id"], message["method"], params)
            elif message["method"] == "notifications/cancelled" and self._session:
                self._session.cancel(params.get("requestId"))
        if self._session:
            self._session.drain()

    def close(self) -> None:
        if self._session:
            from ensembra.process import wait_for_programs

            self._session.close()
            wait_for_programs()

    def _answer(self, request: str | int, method: str, params: Json) -> None:
        if method == "initialize":
            self._wire.send(id=request, result=self._greet(params))
        elif method == "ping":
            self._wire.send(id=request, result={})
        elif method == "tools/list":
            self._wire.send(id=request, result={"tools": TOOLS})
        elif method == "tools/call":
            self._call_tool(request, params)
        else:
            name = method[:_LONGEST_NAME_SHOWN]
            self._wire.fail(request, NO_SUCH_METHOD, f"There is no method {name}.")

    def _greet(self, params: Json) -> Json:
        self._can_elicit = _has_forms(params.get("capabilities"))
        offered = params.get("protocolVersion")
        return {
            "protocolVersion": offered if offered in REVISIONS else REVISIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "ensembra", "version": __version__},
        }

    def _call_tool(self, request: str | int, params: Json) -> None:
        name = params.get("name")
        tool = TABLE.get(name) if isinstance(name, str) else None
        if tool is None:
            reason = "There is no such tool. tools/list names them."
            self._wire.fail(request, INVALID_PARAMS, reason)
            return
        if self._session is None:
            from ensembra.mcp.session import Session

            self._session = Session(self._wire, self._can_elicit)
        self._session.begin(request, tool, params)


def _has_forms(capabilities: object) -> bool:
    """Returns whether a client can show forms. One that names no mode of eliciting means forms."""
    modes = capabilities.get("elicitation") if isinstance(capabilities, dict) else None
    return isinstance(modes, dict) and (not modes or "form" in modes)


def _stop(number: int, frame: object) -> None:
    # The host sends SIGTERM 100 ms after SIGINT, when we are closing.
    _handle_stop_signals(lambda number, frame: None)
    raise KeyboardInterrupt


def _handle_stop_signals(handler: object) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(_signal, name):  # Windows has no SIGHUP
            _signal.signal(getattr(_signal, name), handler)


def _log_failure(error: Exception) -> None:
    """Prints the line for a failure that belongs to no call. The host keeps stderr in its log."""
    from ensembra.store import crashes

    print(f"ensembra: {crashes.account_for(error).line}", file=sys.stderr, flush=True)


def serve() -> int:
    """Serves until the input ends or the host stops us, and then ends the process.

    The main thread only waits, and briefly: blocked in a read, it could miss a SIGINT for good.
    """
    server = Server(Wire.over_stdio())
    listening = allocate_lock()

    def listen() -> None:
        try:
            server.listen()
        except Exception as error:
            _log_failure(error)
        finally:
            listening.release()

    _handle_stop_signals(_stop)
    listening.acquire()
    start_new_thread(listen, ())
    try:
        while not listening.acquire(timeout=_WAKE_SECONDS):
            pass
        _handle_stop_signals(lambda number, frame: None)
    except KeyboardInterrupt:
        pass
    server.close()
    os._exit(0)  # threads may be in mid-call; the journal is safe at every moment
