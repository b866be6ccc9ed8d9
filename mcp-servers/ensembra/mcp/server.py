"""The MCP methods. Each tool call gets a thread, so the reader is always free for pings and cancellations."""

from __future__ import annotations

import os
from _signal import SIGINT, SIGTERM, signal  # type: ignore[import-not-found]  # `signal` builds enums first
from _thread import allocate_lock, start_new_thread

from ensembra import __version__
from ensembra.mcp.catalog import HOOK, TOOLS
from ensembra.mcp.jsonrpc import INVALID_PARAMS, NO_SUCH_METHOD, Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ensembra.mcp.session import Session

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
SIGNAL_SECONDS = 0.5


class Server:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._can_elicit = False
        self._session: Session | None = None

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
            self._session.close()

    def _answer(self, request: str | int, method: str, params: dict[str, Any]) -> None:
        if method == "initialize":
            self._wire.send(id=request, result=self._greet(params))
        elif method == "ping":
            self._wire.send(id=request, result={})
        elif method == "tools/list":
            self._wire.send(id=request, result={"tools": TOOLS})
        elif method != "tools/call":
            self._wire.fail(request, NO_SUCH_METHOD, f"There is no method {method[:60]}.")
        elif params.get("name") not in [HOOK, *(tool["name"] for tool in TOOLS)]:
            self._wire.fail(
                request, INVALID_PARAMS, "There is no such tool. tools/list names them."
            )
        else:
            if self._session is None:
                from ensembra.mcp.session import Session

                self._session = Session(self._wire, self._can_elicit)
            self._session.begin(request, params)

    def _greet(self, params: dict[str, Any]) -> dict[str, Any]:
        abilities, offered = params.get("capabilities"), params.get("protocolVersion")
        forms = abilities.get("elicitation") if isinstance(abilities, dict) else None
        self._can_elicit = isinstance(forms, dict) and (not forms or "form" in forms)
        return {
            "protocolVersion": offered if offered in REVISIONS else REVISIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "ensembra", "version": __version__},
        }


def _stop(number: int, frame: object) -> None:
    signal(
        SIGTERM, lambda number, frame: None
    )  # the host sends it 100 ms after SIGINT, when we are closing
    raise KeyboardInterrupt


def serve() -> int:
    """The main thread only waits, and briefly: blocked in a read, it could miss a signal for good."""
    server, running = Server(Wire.over_stdio()), allocate_lock()

    def listen() -> None:
        try:
            server.listen()
        finally:
            running.release()

    for number in (SIGINT, SIGTERM):
        signal(number, _stop)
    running.acquire()
    start_new_thread(listen, ())
    try:
        while not running.acquire(timeout=SIGNAL_SECONDS):
            pass
    except KeyboardInterrupt:
        pass
    server.close()
    os._exit(0)  # threads may be in mid-call; the journal is safe at every moment
