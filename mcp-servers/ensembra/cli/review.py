"""`ensembra review [--staged | --range REV] [words]`"""

from __future__ import annotations

import os
from argparse import Namespace

from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.errors import EnsembraError
from ensembra.pipeline.model.records import Options
from ensembra.pipeline.request import arguments

_EPILOG = """With no option it reviews the uncommitted work, new files included.
Exit codes: 0 passed, 1 blocked, 2 could not review."""


def main(words: list[str], as_json: bool) -> int:
    args = _parser().parse_intermixed_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    run = conductor.start_with(" ".join(args.focus).strip(), _options(args))
    return drive(conductor, run, as_json)


def _options(args: Namespace) -> Options:
    if args.range == "":  # as from a variable that is not set; other work must not pass for it
        raise EnsembraError("bad-option-value", "--range needs a value: REV.")
    options: Options = {"preset": "review"}
    if args.staged:
        options["staged"] = True
    if args.range:
        options["range"] = args.range
    if args.depth:
        options["depth"] = args.depth
    if args.profile:
        options["profile"] = args.profile
    if args.supervised:
        options["supervised"] = True
    return options


def _parser() -> Parser:
    parser = Parser("review", _EPILOG)
    parser.add_argument(
        "focus",
        nargs="*",
        help="words for the auditors: what the change is for, or what to look at",
    )
    parser.add_argument("--staged", action="store_true", help="the staged changes")
    parser.add_argument(
        "--range", metavar="REV", help="what this branch adds to REV; with A..B, what B adds to A"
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
    return parser
