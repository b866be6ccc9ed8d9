"""The terminal: printing that no text can take over, and prompts."""

from __future__ import annotations

import json
import sys
from typing import Any

from ensembra.errors import explain
from ensembra.text import printable


def show(text: str, aside: bool = False) -> None:
    """Results go to stdout; `aside` is for progress and errors."""
    stream = sys.stderr if aside else sys.stdout
    stream.buffer.write((printable(text) + "\n").encode(stream.encoding, "replace"))
    stream.buffer.flush()


def report(as_json: bool, value: Any, text: str) -> None:
    show(json.dumps(value) if as_json else text)


def show_error(error: Exception, as_json: bool) -> None:
    from ensembra.redact import redact

    line = redact(explain(error))
    show(f"ensembra: {line}", aside=True)
    if as_json:
        show(json.dumps({"error": line}))


def attended() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def prompt(question: str) -> str | None:
    """None at end of input."""
    show(question, aside=True)
    line = sys.stdin.readline()
    return line.strip() if line else None
