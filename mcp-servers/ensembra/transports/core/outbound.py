"""The one exit. What goes to a server or another program is redacted here, and has a deadline."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.redact import redact, redact_all
from ensembra.store.files import write_atomic
from ensembra.transports.core.address import Address
from ensembra.transports.core.link import Fault, Patience, Then
from ensembra.transports.core.refusal import OK, Refusal

if TYPE_CHECKING:
    from ensembra.process import Finished
    from ensembra.transports.core.connection import Response

LOOKUP_SECONDS = 8
_LOOKUP_PAUSES = (0.1, 0.3)  # in seconds, before each further attempt


class Server(NamedTuple):
    address: Address
    headers: Mapping[str, str]

    def look_up(self, path: str, body: Json | None = None) -> Json:
        """Makes a short exchange, such as for a list of models, which is not cancelled."""
        patience = Patience(LOOKUP_SECONDS)
        for pause in _LOOKUP_PAUSES:
            try:
                return self.exchange(path, body, patience, Cancel())
            except Fault as fault:
                if fault.then is not Then.RETRY:
                    raise
            time.sleep(pause)
        return self.exchange(path, body, patience, Cancel())

    def exchange(self, path: str, body: Json | None, patience: Patience, cancel: Cancel) -> Json:
        """Sends a GET, or with a body a POST, and returns the JSON object of a sound reply.

        A bare array in reply to a GET is returned as the object's `data`.
        """
        response = self._send(path, body, patience, cancel)
        # A server may cut a token in the middle of a letter, which spoils nothing else.
        reply = _parsed(response.content.decode("utf-8-sig", "replace"))
        if response.status != OK or (isinstance(reply, dict) and reply.get("error")):
            raise Refusal(response.status, reply, _seconds_in(response.retry_after))
        patience.note_reply()
        if isinstance(reply, dict):
            return reply
        if isinstance(reply, list) and body is None:
            return {"data": reply}
        content = response.content.strip()
        if not content:
            raise Fault("the reply was empty")
        if content.startswith((b"data:", b"event:")):
            raise Fault("the server streams its replies, though it is asked not to", Then.REST_LINK)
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
                    patience.require_time(started)
        finally:
            connection.close()
        cancel.check()
        return connection.result()


def _parsed(content: str) -> object:
    """Returns the JSON value that the content is, or else its text."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return content


def json_object(text: str) -> Json | None:
    """Returns the JSON object that the text is, or None if it is anything else."""
    value = _parsed(text)
    return value if isinstance(value, dict) else None


def _seconds_in(retry_after: str) -> float:
    """Returns the wait that the header asks for, as a number or as a date, or else 0."""
    if re.fullmatch(r"[0-9]{1,6}(?:\.[0-9]+)?", retry_after):
        return float(retry_after)
    from email.utils import mktime_tz, parsedate_tz

    try:
        date = parsedate_tz(retry_after)
        return max(0, mktime_tz(date) - time.time()) if date else 0
    except (ValueError, OverflowError):
        return 0


def pipe(
    command: Sequence[str],
    prompt: str,
    files: Mapping[str, str],
    env: Mapping[str, str],
    seconds: float,
    cancel: Cancel,
    disguise: Callable[[str], str],
) -> Finished:
    """Runs a program with the prompt on its stdin.

    Its folder holds only `files`, so that it loads no project's configuration. `disguise` is
    applied after redaction, which needs the text as it was written.
    """
    import tempfile

    from ensembra.process import run_program

    text = disguise(redact(prompt))
    with tempfile.TemporaryDirectory(prefix="ensembra-") as folder:
        for name, content in files.items():
            write_atomic(os.path.join(folder, name), content)
        return run_program(command, folder, seconds, cancel, text, {**env, "PWD": folder})
