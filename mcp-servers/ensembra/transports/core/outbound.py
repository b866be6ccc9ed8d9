"""The one exit. What goes to a server or another program is redacted here, and has a deadline."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.redact import redact, redact_all
from ensembra.store.files import write_atomic
from ensembra.transports.core.address import Address
from ensembra.transports.core.link import Fault, Patience, Then, dig

if TYPE_CHECKING:
    from ensembra.process import Finished
    from ensembra.transports.core.connection import Response

LOOKUP_SECONDS = 8

# HTTP statuses. The standard library's enum of them is slow to import.
OK = 200
BAD_REQUEST = 400
UNAUTHORIZED = 401
PAYMENT_REQUIRED = 402
FORBIDDEN = 403
NOT_FOUND = 404
TOO_MANY_REQUESTS = 429
_REDIRECTS = range(300, 400)
_TRANSIENT = (408, TOO_MANY_REQUESTS, 500, 502, 503, 504, 529)
_ABOUT_THIS_CALL = (BAD_REQUEST, 413, 422)


class Refusal(Fault):
    """An HTTP error status. A link that knows its provider's errors gives a better reason."""

    def __init__(self, status: int, body: Json | None, wait: float) -> None:
        self.status = status
        self.body = body
        self.message = (
            dig(body, str, "error", "message")
            or dig(body, str, "error")
            or dig(body, str, "message")
        )
        said = "a redirect, which is never followed" if status in _REDIRECTS else self.message
        reason = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        if status in _TRANSIENT:
            then = Then.RETRY
        elif status not in _ABOUT_THIS_CALL:
            then = Then.REST_LINK
        elif "context" in self.message:  # the wording varies, and always has this word
            then = Then.SHRINK
            reason = f"the brief is too long for the window ({reason})"
        else:
            then = Then.MOVE_ON
        super().__init__(reason, then, wait)


class Server(NamedTuple):
    address: Address
    headers: Mapping[str, str]

    def look_up(self, path: str, body: Json | None = None) -> Json:
        """Makes a short exchange, such as for a list of models, which is not cancelled."""
        return self.exchange(path, body, Patience(LOOKUP_SECONDS), Cancel())

    def exchange(self, path: str, body: Json | None, patience: Patience, cancel: Cancel) -> Json:
        """Sends a GET, or with a body a POST, and returns the JSON object of a 200 reply."""
        response = self._send(path, body, patience, cancel)
        reply = json_object(response.content)
        if response.status != OK:
            in_seconds = re.fullmatch(r"[0-9]{1,6}", response.retry_after)
            raise Refusal(response.status, reply, int(response.retry_after) if in_seconds else 0)
        patience.note_reply()
        if reply is not None:
            return reply
        content = response.content.strip()
        if not content:
            raise Fault("the reply was empty")
        what = "a web page" if content.startswith(b"<") else "not a JSON object"
        raise Fault(
            f"the reply was {what}. Check the address, and any proxy or sign-in page",
            Then.REST_LINK,
        )

    def _send(self, path: str, body: Json | None, patience: Patience, cancel: Cancel) -> Response:
        # It is slow to import, and many runs reach no server.
        from ensembra.transports.core.connection import Connection

        data = None if body is None else json.dumps(redact_all(body)).encode()
        connection = Connection(self.address, path, data, self.headers)
        started = time.monotonic()
        try:
            with cancel.stopping(connection.close):
                connection.start()
                while not connection.ended.wait(patience.seconds_left(started)):
                    if patience.seconds_left(started) <= 0:
                        raise Fault(f"timed out after {patience.seconds:g} s", Then.REST_LINK)
        finally:
            connection.close()
        cancel.check()
        return connection.result()


def json_object(text: str | bytes) -> Json | None:
    """Returns the JSON object that the text is, or None if it is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def pipe(
    command: Sequence[str],
    prompt: str,
    files: Mapping[str, str],
    env: Mapping[str, str],
    seconds: float,
    cancel: Cancel,
) -> Finished:
    """Runs a program with the prompt on its stdin.

    Its folder holds only `files`, so that it loads no project's configuration.
    """
    import tempfile

    from ensembra.process import run_program

    text = re.sub(r"@\S+", _escaped_mention, redact(prompt))
    try:
        with tempfile.TemporaryDirectory(prefix="ensembra-") as folder:
            for name, content in files.items():
                write_atomic(os.path.join(folder, name), content)
            return run_program(command, folder, seconds, cancel, text, {**env, "PWD": folder})
    except OSError as error:
        raise Fault(f"could not be run: {error.strerror or error}", Then.REST_LINK) from None


def _escaped_mention(mention: re.Match[str]) -> str:
    """Returns an `@path` in a form that a coding CLI will not replace with that file's text.

    From an empty folder, only a path that leaves the folder leads anywhere.
    """
    leaves_folder = re.search(r"@(?:[~/\"']|[A-Za-z]:)|\.\.|\\", mention[0])
    return mention[0].replace("@", "\\@") if leaves_folder else mention[0]
