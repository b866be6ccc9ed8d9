"""JSON-RPC over stdio, one object to a line. It imports almost nothing, since every session waits for it."""

from __future__ import annotations

import json
import os
import sys
from _thread import allocate_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

MAX_LINE = 4_000_000
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602


class Wire:
    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader, self._writer = reader, writer
        self._lock = allocate_lock()
        self._awaited: dict[str, Callable[[Any], None]] = {}

    @classmethod
    def over_stdio(cls) -> Wire:
        """Takes stdout for itself; anything else that prints, here or in a child, goes to stderr."""
        writer = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        return cls(sys.stdin.buffer, writer)

    def requests(self) -> Iterator[dict[str, Any]]:
        """Requests and notifications until end of file. Replies go to whoever awaits them."""
        while line := self._reader.readline(MAX_LINE):
            if len(line) == MAX_LINE and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = self._reader.readline(MAX_LINE)
                self.fail(None, INVALID_REQUEST, f"A message may have at most {MAX_LINE:,} bytes.")
            elif line.strip():
                yield from self._parsed(line)

    def _parsed(self, line: bytes) -> Iterator[dict[str, Any]]:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self.fail(None, PARSE_ERROR, "That line is not JSON.")
            return
        if not isinstance(message, dict) or type(message.get("id", 0)) not in (str, int):
            self.fail(
                None,
                INVALID_REQUEST,
                "A message is one object, and its id is a string or an integer.",
            )
        elif "method" not in message:
            self._awaited.pop(message.get("id", ""), lambda reply: None)(message.get("result"))
        elif isinstance(message["method"], str) and isinstance(message.get("params") or {}, dict):
            yield message
        elif "id" in message:
            self.fail(
                message["id"], INVALID_REQUEST, "method must be a string, and params an object."
            )

    def send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
        with self._lock:
            self._writer.write(line)
            self._writer.flush()

    def fail(self, request: str | int | None, code: int, text: str) -> None:
        self.send(id=request, error={"code": code, "message": text})

    def ask(self, method: str, params: dict[str, Any], then: Callable[[Any], None]) -> None:
        """`then` gets the client's result, or None for an error."""
        request = f"ensembra-{os.urandom(6).hex()}"
        self._awaited[request] = then
        self.send(id=request, method=method, params=params)
