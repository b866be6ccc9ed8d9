"""`ensembra review [--staged | --range REV] [words]`"""

from __future__ import annotations

import os

from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline.request import arguments

_EPILOG = """With no option it reviews the uncommitted work, new files included.
Exit codes: 0 passed, 1 blocked, 2 could not review."""


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("review", _EPILOG)
    parser.add_argument(
        "focus",
        nargs="*",
        help="words for the auditors: what the change is for, or what to look at",
    )
    parser.add_argument("--staged", action="store_true", help="the staged changes")
    parser.add_argument(
        "--range", metavar="REV", help="a branch against its merge base, or a range: A..B, A...B"
    )
    parser.add_argument(
        "--depth",
        choices=arguments.OPTIONS["--depth"].choices,
        help="`quick` is the final auditor alone",
    )
    parser.add_argument(
        "--profile", choices=arguments.PROFILES, help="which providers hold the seats"
    )
    parser.add_argument(
        "--supervised", action="store_true", help="stop for your approval after the audit"
    )
    args = vars(parser.parse_intermixed_args(words))
    options = {
        name: value
        for name, value in args.items()
        if name != "focus" and value not in (None, False)
    }
    conductor = Conductor(os.getcwd(), hosted=False)
    given = [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()
    ]
    return drive(conductor, conductor.start(["review", *given, "--", *args["focus"]]), as_json)
