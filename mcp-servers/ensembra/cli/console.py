"""The terminal: printing that no text can take over, and prompts."""

from __future__ import annotations

import errno
import json
import sys

from ensembra.text import printable


def show(text: str, aside: bool = False) -> None:
    """Prints a result to stdout or, with `aside`, progress or an error to stderr."""
    stream = sys.stderr if aside else sys.stdout
    # On Windows a pipe or a file would get a code page, which lacks most of the world's letters.
    encoding = "utf-8" if sys.platform == "win32" else stream.encoding
    try:
        stream.buffer.write((printable(text) + "\n").encode(encoding, "replace"))
        stream.buffer.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # how Windows says that the reader has gone
            raise BrokenPipeError from error
        raise


def report(as_json: bool, value: object, text: str) -> None:
    """Prints a command's result: the value with `--json`, and otherwise the text."""
    show(json.dumps(value) if as_json else text)


def show_error(error: Exception, as_json: bool = False) -> None:
    """Prints a failure's one line and, with `as_json`, the same as the command's result."""
    from ensembra.store import crashes  # here, since it loads the patterns of secrets

    failure = crashes.account_for(error)
    show(f"ensembra: {failure.line}", aside=True)
    if as_json:
        show(json.dumps({"error": failure.message, "code": failure.code}))


def attended() -> bool:
    """Returns whether a person is at the terminal."""
    if sys.stdin is None or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    from ensembra.process import is_console  # here, since it loads `subprocess`

    return is_console(sys.stdin) and is_console(sys.stderr)


def prompt(question: str) -> str | None:
    """Returns the line that the user types, or None at the end of input."""
    show(question, aside=True)
    line = sys.stdin.readline()
    return line.strip() if line else None
