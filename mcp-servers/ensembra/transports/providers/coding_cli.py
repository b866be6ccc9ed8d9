"""A coding CLI as a link."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.store.config.settings import of_role
from ensembra.transports.core import outbound
from ensembra.transports.core.link import (
    MAX_REPLY,
    TOO_LONG,
    Destination,
    Fault,
    Link,
    NotSetUp,
    Reply,
    Request,
    Then,
    dig,
)
from ensembra.transports.providers.coding_cli_table import CODING_CLIS, MODEL

_CLAUDE_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Program(Link):
    def __init__(self, settings: Json, link: str) -> None:
        super().__init__(settings)
        self._link, self._cli = link, CODING_CLIS[link]
        self.name = (
            "claude-cli" if link == "claude" else link
        )  # plain "claude" in a record is a sub-agent

    def _path(self) -> str:
        from ensembra.process import find_program

        program = self._cli.command[0]
        path = self.once("path", lambda: find_program(program))
        if not path:
            raise NotSetUp(f"`{program}` is not on PATH. Install it and sign in")
        return path

    def destination(self) -> Destination:
        self._path()
        return Destination(self._link, self._cli.warning)

    def account(self) -> str:
        return self._cli.account

    def wanted(self, role: str) -> str:
        if MODEL not in self._cli.command:
            return "default-model"
        return str(
            of_role(self.settings, role, "claude_model")
            or ("opus" if role == FINAL_AUDITOR else "sonnet")
        )

    def models(self) -> list[str]:
        raise Fault("it has no list of models")

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        cli, seconds = self._cli, self.patience.seconds
        command = [self._path(), *(model if word == MODEL else word for word in cli.command[1:])]
        keys = {
            name: value for name, value in os.environ.items() if re.fullmatch(cli.own_keys, name)
        }
        done = outbound.pipe(command, prompt, cli.files, {**keys, **cli.env}, seconds, cancel)
        if done.code is None:
            raise Fault(f"timed out after {seconds} s", Then.REST_LINK)
        if len(done.output) > MAX_REPLY:
            raise Fault(TOO_LONG)
        envelope = _object_in(done.output) if cli.answer else None
        text = dig(envelope, str, cli.answer) if envelope else done.output
        error = dig(envelope, str, "error", "message")
        if done.code or error or dig(envelope, bool, "is_error"):
            said = error or (text if envelope else "") or (done.errors.strip() or text)[-300:]
            raise Fault(f"it failed with status {done.code}: {said}", Then.REST_MODEL)
        return Reply(
            _between_braces(text) or text,
            model,
            sum(dig(envelope, int, "usage", name) for name in _CLAUDE_INPUT),
            dig(envelope, int, "usage", "output_tokens"),
        )


def _between_braces(text: str) -> str:
    """No grammar binds a CLI's model, so it may say a word before or after."""
    return text[text.find("{") : text.rfind("}") + 1] if "{" in text else ""


def _object_in(output: str) -> Any:
    try:
        return json.loads(_between_braces(output))
    except (ValueError, RecursionError):
        return None
