"""`ensembra run [preset] [options] <request>`"""

from __future__ import annotations

import os

from ensembra.cli.console import show
from ensembra.cli.drive import drive
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline.request import arguments
from ensembra.store.config import presets


def main(words: list[str], as_json: bool) -> int:
    conductor = Conductor(os.getcwd(), hosted=False)
    if wants_help(words):
        names = ", ".join(presets.names(conductor.project))
        show(
            f"usage: ensembra run [preset] [options] <request>\n\npresets: {names}\n\n{options_help()}"
        )
        return 0
    # One quoted argument is read as the slash command would read it.
    return drive(conductor, conductor.start(words[0] if len(words) == 1 else words), as_json)


def wants_help(words: list[str]) -> bool:
    return 0 < len(words) <= 2 and words[-1] in ("-h", "--help")


def options_help() -> str:
    rows = [
        (f"{name} {option.value_in_help}", option.purpose)
        for name, option in arguments.OPTIONS.items()
    ]
    return "\n".join(
        f"  {usage:35} {purpose}"
        for usage, purpose in [*rows, ("--json", "Print the step as JSON.")]
    )
