"""Any coding CLI as a link. What differs between them is in their rows in `providers.py`."""

from __future__ import annotations

import os
import re

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.providers import MODEL, Destination, Provider
from ensembra.store.config.settings import of_role
from ensembra.transports.core import outbound
from ensembra.transports.core.link import (
    MAX_REPLY,
    TOO_LONG,
    Fault,
    Link,
    Lookups,
    NotSetUp,
    Reply,
    Request,
    Then,
    dig,
)

# Only Claude's CLI reports tokens in this form. Those of the others are estimated later.
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_ERROR_TAIL = 300  # the characters of a failed program's output that are shown


class Program(Link):
    def __init__(self, provider: Provider, settings: Json) -> None:
        super().__init__(provider, settings)
        assert provider.cli
        self._cli = provider.cli
        self._paths: Lookups[str] = Lookups()

    def _path(self) -> str:
        return self._paths.once(self._cli.program, self._find_program)

    def _find_program(self) -> str:
        from ensembra.process import find_program

        path = find_program(self._cli.program)
        if not path:
            raise NotSetUp(f"`{self._cli.program}` is not on PATH. Install it and sign in")
        return path

    def destination(self) -> Destination:
        self._path()  # nobody is asked to consent to a program that is not there
        return self.provider.destination

    def account(self) -> str:
        return self._cli.account

    def wanted_model(self, role: str) -> str:
        if self.provider.role_model_help:
            own: str = of_role(self.settings, role, self.provider.role_model_setting)
            if own:
                return own
        if role == FINAL_AUDITOR and self._cli.final_auditor_model:
            return self._cli.final_auditor_model
        return self._cli.model

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        seconds = self.patience.seconds
        done = outbound.pipe(
            self._command(model), prompt, self._cli.files, self._env(), seconds, cancel
        )
        if done.exit_code is None:
            raise Fault(f"timed out after {seconds} s", Then.REST_LINK)
        if len(done.output) > MAX_REPLY:
            raise Fault(TOO_LONG)
        envelope = self._envelope(done.output)
        text = dig(envelope, str, self._cli.answer_field) if envelope else done.output
        error = dig(envelope, str, "error", "message")
        if done.exit_code or error or dig(envelope, bool, "is_error"):
            if envelope and not error:
                error = text
            said = error or (done.errors.strip() or text)[-_ERROR_TAIL:]
            raise Fault(f"it failed with status {done.exit_code}: {said}", Then.REST_MODEL)
        return Reply(
            _between_braces(text) or text,
            model,
            tokens_in=sum(dig(envelope, int, "usage", name) for name in _INPUT_TOKENS),
            tokens_out=dig(envelope, int, "usage", "output_tokens"),
        )

    def _command(self, model: str) -> list[str]:
        import shlex

        words = shlex.split(self._cli.arguments)
        return [self._path(), *(model if word == MODEL else word for word in words)]

    def _env(self) -> dict[str, str]:
        """Returns the program's own keys and variables, to add to an environment with no keys."""
        own = self._cli.own_keys
        keys = {name: value for name, value in os.environ.items() if re.fullmatch(own, name)}
        return {**keys, **self._cli.env}

    def _envelope(self, output: str) -> Json | None:
        """Returns the JSON object around the answer, if this program prints one."""
        if not self._cli.answer_field:
            return None
        return outbound.json_object(_between_braces(output))


def _between_braces(text: str) -> str:
    """Returns the outermost braces and what is in them.

    No grammar binds a CLI's model, so it may say a word before or after.
    """
    if "{" not in text:
        return ""
    return text[text.find("{") : text.rfind("}") + 1]


LINK = Program
