"""Splits what follows `ensembra config` into a verb, its words and the options.

This is not argparse's job, because the text may be a sentence from a chat: "for this project" is
an option, and a keyboard may have turned `--` into a dash.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.errors import EnsembraError, unknown
from ensembra.store.config import validate
from ensembra.store.config.settings import PROJECT, USER

_OPTIONS = ("--project", "--user", "--dry-run", "--all")
_ANY_OPTION = r"(?<!\S)(?:--|[—–])([a-z][\w-]*)(?!\S)"
_FOR_THIS_PROJECT = r"(?i)(?<!\S)(?:only )?(?:for|in) this (?:project|repo)(?: only)?[.,]?(?!\S)"


class Command(NamedTuple):
    text: str  # everything but the options
    verb: str  # its first word, in lower case, which in a plain phrase may be anything
    rest: str  # its other words
    scope: str  # whose file a change goes to
    dry_run: bool
    all_keys: bool


def parse_command(text: str) -> Command:
    validate.refuse_secrets(text)
    text = re.sub(_FOR_THIS_PROJECT, "--project", text)
    options = [f"--{name}" for name in re.findall(_ANY_OPTION, text)]
    for option in options:
        if option not in _OPTIONS:
            raise unknown("option", option, _OPTIONS)
    if "--project" in options and "--user" in options:
        raise EnsembraError(
            "options-clash", "--project and --user name different files. Give one of them."
        )
    text = " ".join(re.sub(_ANY_OPTION, "", text).split())
    first_word, _, rest = text.partition(" ")
    return Command(
        text=text,
        verb=first_word.lower(),
        rest=rest,
        scope=PROJECT if "--project" in options else USER,
        dry_run="--dry-run" in options,
        all_keys="--all" in options,
    )
