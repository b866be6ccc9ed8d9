"""`ensembra transfer [scope]`"""

from __future__ import annotations

import os
from os.path import realpath

from ensembra.cli.drive import UNDECIDED, drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.request import arguments

_EPILOG = "With no scope it covers the whole project. Exit code 2 means that there is no complete handover."


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("transfer", _EPILOG)
    parser.add_argument("scope", nargs="*", help="files or folders, or a subject in words")
    parser.add_argument(
        "--profile", choices=arguments.PROFILES, help="which providers hold the seats"
    )
    parser.add_argument(
        "--supervised", action="store_true", help="stop for your approval after each stage"
    )
    args = parser.parse_intermixed_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    scope = args.scope
    if all(map(os.path.exists, scope)):  # in a shell, a path starts from the current folder
        project = conductor.project
        scope = [
            project.relative(full) if full.startswith(project.root) else full
            for full in map(realpath, scope)
        ]
    options = [f"--profile={args.profile}"] * bool(args.profile) + [
        "--supervised"
    ] * args.supervised
    run = conductor.start(["transfer", *options, "--", *scope])
    status = drive(conductor, run, as_json)
    return UNDECIDED if conductor.driver(run).run.state.outcome == Signal.CANCELLED else status
