"""The one exit. Whatever goes to a server or to another program is redacted here, and has a deadline."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ensembra.cancel import Cancel
from ensembra.redact import redact, redact_all
from ensembra.transports.core.address import Address
from ensembra.transports.core.link import Fault, Patience, Then, dig

if TYPE_CHECKING:
    from ensembra.process import Finished

LOOKUP_SECONDS = 8
_TRANSIENT = (408, 429, 500, 502, 503, 504, 529)


class Refusal(Fault):
    """An HTTP error status. A link that knows its provider's errors gives a better reason."""

    def __init__(self, status: int, body: Any, wait: float) -> None:
        self.status, self.body = status, body
        self.message = (
            dig(body, str, "error", "message")
            or dig(body, str, "error")
            or dig(body, str, "message")
        )
        said = "a redirect, which is never followed" if 300 <= status < 400 else self.message
        then = (
            Then.RETRY
            if status in _TRANSIENT
            else Then.MOVE_ON
            if status in (400, 413, 422)
            else Then.REST_LINK
        )
        reason = f"HTTP {status}" + f": {said}" * bool(said)
        if (
            then is Then.MOVE_ON and "context" in self.message
        ):  # the wording varies, and always has this word
            reason, then = f"the brief is too long for the window ({reason})", Then.SHRINK
        super().__init__(reason, then, wait)


class Server(NamedTuple):
    address: Address
    headers: Mapping[str, str]

    def look_up(self, path: str, body: Any = None) -> Any:
        return self.exchange(path, body, Patience(LOOKUP_SECONDS), Cancel())

    def exchange(self, path: str, body: Any, patience: Patience, cancel: Cancel) -> Any:
        """The JSON of a 200 reply to a GET, or with a body to a POST."""
        from ensembra.transports.core.connection import (
            Connection,  # slow to import, and many runs reach no server
        )

        data = None if body is None else json.dumps(redact_all(body)).encode()
        connection, started = Connection(self.address, path, data, self.headers), time.monotonic()
        try:
            with cancel.stopping(connection.close):
                connection.start()
                while not connection.ended.wait(patience.left(started)):
                    if patience.left(started) <= 0:
                        raise Fault(f"timed out after {patience.seconds:g} s", Then.REST_LINK)
        finally:
            connection.close()
        cancel.check()
        status, retry_after, content = connection.result()
        try:
            value = json.loads(content)
        except (ValueError, RecursionError):
            value = None
        if status != 200:
            raise Refusal(
                status, value, int(retry_after) if re.fullmatch(r"[0-9]{1,6}", retry_after) else 0
            )
        patience.replied()
        if not content.strip():
            raise Fault("the reply was empty")
        if not isinstance(value, dict):
            what = "a web page" if content.lstrip().startswith(b"<") else "not a JSON object"
            raise Fault(
                f"the reply was {what}. Check the address, and any proxy or sign-in page",
                Then.REST_LINK,
            )
        return value


def pipe(
    command: Sequence[str],
    prompt: str,
    files: Mapping[str, str],
    env: Mapping[str, str],
    seconds: float,
    cancel: Cancel,
) -> Finished:
    """Runs a program in a folder that holds only `files`, so that it loads no project's configuration."""
    import os
    import tempfile

    from ensembra.process import run_program
    from ensembra.store.files import write_atomic

    text = re.sub(r"@\S+", _disarmed, redact(prompt))
    try:
        with tempfile.TemporaryDirectory(prefix="ensembra-") as folder:
            for name, content in files.items():
                write_atomic(os.path.join(folder, name), content)
            return run_program(command, folder, seconds, cancel, text, {**env, "PWD": folder})
    except OSError as error:
        raise Fault(f"could not be run: {error.strerror or error}", Then.REST_LINK) from None


def _disarmed(mention: re.Match[str]) -> str:
    """Coding CLIs replace `@path` with that file's text. From an empty folder, only these paths lead anywhere."""
    leaves = re.search(r"@(?:[~/\"']|[A-Za-z]:)|\.\.|\\", mention[0])
    return mention[0].replace("@", "\\@") if leaves else mention[0]
