"""The terminal: printing that no text can take over, and arguments whose errors are one line."""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any, NoReturn

from ensembra.cli.main import COMMANDS
from ensembra.errors import EnsembraError, explain
from ensembra.redact import redact
from ensembra.text import printable


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, epilog: str = "") -> None:
        super().__init__(
            f"ensembra {command}",
            description=COMMANDS[command] + ". --json prints the result as JSON.",
            epilog=epilog,
            # With no width, argparse would import shutil and the compression modules to find one.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise EnsembraError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def show(text: str, aside: bool = False) -> None:
    """Results go to stdout; `aside` is for progress and errors."""
    stream = sys.stderr if aside else sys.stdout
    stream.buffer.write((printable(text) + "\n").encode(stream.encoding, "replace"))
    stream.buffer.flush()


def report(as_json: bool, value: Any, text: str) -> None:
    show(json.dumps(value) if as_json else text)


def show_error(error: Exception, as_json: bool) -> None:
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
