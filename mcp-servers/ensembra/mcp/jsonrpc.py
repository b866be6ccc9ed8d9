"""JSON-RPC over stdio, one object to a line. Every session waits for it, so it imports little."""

from __future__ import annotations

import json
import os
import sys
from _thread import allocate_lock

TYPE_CHECKING = False  # importing `typing` would slow the start
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

    from ensembra.json_schema import Json

MAX_LINE = 16_000_000  # a hook brings Grep's largest result, in which a byte may be escaped as six
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
_STDOUT = 1
_STDERR = 2


class Wire:
    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader = reader
        self._writer = writer
        self._lock = allocate_lock()
        self._awaited: dict[str, Callable[[object], None]] = {}  # by the id of our own request

    @classmethod
    def over_stdio(cls) -> Wire:
        """Takes stdout for itself. Whatever else prints, here or in a child, goes to stderr."""
        writer = os.fdopen(os.dup(_STDOUT), "wb")
        os.dup2(_STDERR, _STDOUT)
        return cls(sys.stdin.buffer, writer)

    def requests(self) -> Iterator[Json]:
        """Yields requests and notifications until end of file. Replies go to who awaits them."""
        while line := self._reader.readline(MAX_LINE):
            if len(line) == MAX_LINE and not line.endswith(b"\n"):
                self._skip_rest_of_line()
                self.fail(None, INVALID_REQUEST, f"A message may have at most {MAX_LINE:,} bytes.")
            elif line.strip():
                request = self._take(line)
                if request:
                    yield request

    def _skip_rest_of_line(self) -> None:
        while True:
            piece = self._reader.readline(MAX_LINE)
            if not piece or piece.endswith(b"\n"):
                return

    def _take(self, line: bytes) -> Json | None:
        """Returns the line's request or notification. A reply or a bad line is dealt with here."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self.fail(None, PARSE_ERROR, "That line is not JSON.")
            return None
        if not isinstance(message, dict) or type(message.get("id", 0)) not in (str, int):
            reason = "A message is one object, and its id is a string or an integer."
            self.fail(None, INVALID_REQUEST, reason)
            return None
        if "method" not in message:
            then = self._awaited.pop(message.get("id", ""), None)
            if then:
                then(message.get("result"))
            return None
        if isinstance(message["method"], str) and isinstance(message.get("params") or {}, dict):
            return message
        if "id" in message:
            reason = "method must be a string, and params an object."
            self.fail(message["id"], INVALID_REQUEST, reason)
        return None

    def send(self, **message: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
        with self._lock:
            self._writer.write(line)
            self._writer.flush()

    def fail(self, request: str | int | None, code: int, text: str) -> None:
        self.send(id=request, error={"code": code, "message": text})

    def ask(self, method: str, params: Json, then: Callable[[object], None]) -> None:
        """Sends a request. The reader calls `then` with the result, or with None for an error."""
        request = f"ensembra-{os.urandom(6).hex()}"
        self._awaited[request] = then
        self.send(id=request, method=method, params=params)
