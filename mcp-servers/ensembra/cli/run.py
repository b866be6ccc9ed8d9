"""`ensembra run [preset] [options] <request>`"""

from __future__ import annotations

import os

from ensembra.cli.console import show
from ensembra.cli.drive import drive
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline.request import arguments
from ensembra.store.config import presets
from ensembra.store.project import Project

_USAGE_WIDTH = 35


def main(words: list[str], as_json: bool) -> int:
    conductor = Conductor(os.getcwd(), hosted=False)
    if _wants_help(words):
        show(_help(conductor.project))
        return 0
    # One quoted argument is read as the slash command would read it.
    run = conductor.start(words[0] if len(words) == 1 else words)
    return drive(conductor, run, as_json)


def _wants_help(words: list[str]) -> bool:
    """Returns whether --help stands alone or after a preset. Further on, it is of the request."""
    return len(words) in (1, 2) and words[-1] in ("-h", "--help")


def _help(project: Project) -> str:
    purposes = {
        f"{name} {option.value_in_help}": option.purpose
        for name, option in arguments.OPTIONS.items()
    }
    purposes["--json"] = "Print the step as JSON."
    paragraphs = [
        "usage: ensembra run [preset] [options] <request>",
        f"presets: {', '.join(presets.names(project))}",
        "\n".join(f"  {usage:{_USAGE_WIDTH}} {purpose}" for usage, purpose in purposes.items()),
    ]
    return "\n\n".join(paragraphs)
