"""Any coding CLI as a link. What differs between them is in their rows in `providers.py`."""

from __future__ import annotations

import itertools
import os
import re
from typing import TYPE_CHECKING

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
)
from ensembra.transports.providers.cli_output import Said, read_output

if TYPE_CHECKING:
    from ensembra.process import Finished

_ERROR_TAIL = 300  # the characters of a failed program's output that are shown
# Any other failure may pass, and is tried again.
_LASTING = (
    r"(?i)\b(?:sign|log)(?:ged|ed)?[ -]?in\b|\b(?:un)?auth(?:entic|oriz|\b)|api.key|\b40[1-4]\b"
    r"|quota|usage limit|credit|billing|unknown (?:option|argument|feature)|unexpected argument"
)
_LOOK_ALIKES = (0xFF20, 0xFE6B, 0x24D0)  # a full-width at sign, a small one, and a circled a
_PRIVATE_USE = 0xE000
_STAND_IN_NOTICE = (
    "\n\n## A note on spelling\nIn this message {0} stands for the ordinary at sign, which is what "
    "the files really hold. It is no mistake in them. In your answer, write either one."
)


class _AtSigns:
    """Hides the at signs that a program would act on, and brings them back in the answer."""

    def __init__(self, mentions: str, prompt: str) -> None:
        self._mentions = mentions
        # It must not be in the prompt already, or the way back would change that one too.
        characters = map(chr, itertools.chain(_LOOK_ALIKES, itertools.count(_PRIVATE_USE)))
        self._stand_in = next(character for character in characters if character not in prompt)
        self._is_used = False

    def hide(self, prompt: str) -> str:
        if not self._mentions:
            return prompt
        hidden = re.sub(r"@\S*", self._hidden_word, prompt)
        self._is_used = hidden != prompt
        return hidden + _STAND_IN_NOTICE.format(self._stand_in) if self._is_used else prompt

    def _hidden_word(self, word: re.Match[str]) -> str:
        is_acted_on = re.search(self._mentions, word[0])
        return word[0].replace("@", self._stand_in) if is_acted_on else word[0]

    def restore(self, answer: str) -> str:
        if not self._is_used:
            return answer
        return re.sub(rf"{self._stand_in}|\\u(?i:{ord(self._stand_in):04x})", "@", answer)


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
        at_signs = _AtSigns(self._cli.mentions, prompt)
        done = self._run(model, prompt, at_signs, cancel)
        if done.exit_code is None:
            raise Fault(f"timed out after {self.patience.seconds} s", Then.REST_LINK)
        if len(done.output) > MAX_REPLY:
            raise Fault(TOO_LONG)
        said = read_output(self._cli.output, done.output)
        if done.exit_code or said.error:
            raise self._failure(done, said)
        return Reply(
            at_signs.restore(said.text),
            said.model or model,
            said.tokens,
            cut="the reply was cut off (length)" if said.is_cut else "",
        )

    def _run(self, model: str, prompt: str, at_signs: _AtSigns, cancel: Cancel) -> Finished:
        from ensembra.transports.providers.cli_home import own_home

        command = self._command(model)
        seconds = self.patience.seconds
        try:
            with own_home(self._cli.home) as home:
                env = {**self._env(), **home}
                files = self._cli.files
                return outbound.pipe(command, prompt, files, env, seconds, cancel, at_signs.hide)
        except OSError as error:
            raise Fault(f"could not be run: {error.strerror or error}", Then.REST_LINK) from None

    def _failure(self, done: Finished, said: Said) -> Fault:
        aside = read_output(self._cli.output, done.errors)
        error = said.error or aside.error
        if not error:
            without_trace = re.sub(r"(?m)^[ \t]+at .*\n?", "", done.errors).strip()
            error = (without_trace or said.text)[-_ERROR_TAIL:]
        then = Then.REST_MODEL if re.search(_LASTING, error) else Then.RETRY
        fault = Fault(f"it failed with status {done.exit_code}: {error}", then)
        fault.tokens = said.tokens if said.tokens.input else aside.tokens
        return fault

    def _command(self, model: str) -> list[str]:
        import shlex

        words = shlex.split(self._cli.arguments)
        return [self._path(), *(model if word == MODEL else word for word in words)]

    def _env(self) -> dict[str, str]:
        """Returns the program's own keys and variables, to add to an environment with no keys."""
        own = self._cli.own_keys
        keys = {name: value for name, value in os.environ.items() if re.fullmatch(own, name)}
        return {**self._renamed_keys(), **keys, **self._cli.env}

    def _renamed_keys(self) -> dict[str, str]:
        """Returns keys under the names that the program reads, unless the user has signed in.

        A key outranks a sign-in, and would move a subscriber's calls to a bill.
        """
        from ensembra.transports.providers.cli_home import shared_files

        home = self._cli.home
        if home and home.sign_in in shared_files(home):
            return {}
        names = self._cli.key_names.items()
        return {read: os.environ[usual] for usual, read in names if usual in os.environ}


LINK = Program
