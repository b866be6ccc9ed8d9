"""`ensembra transfer [scope]`"""

from __future__ import annotations

import os

from ensembra.cli.drive import UNDECIDED, drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.pipeline.model.records import Options
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.request import arguments
from ensembra.store.project import Project

_EPILOG = (
    "With no scope it covers the whole project. Exit code 2 means that there is no complete "
    "handover."
)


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
    options: Options = {"preset": "transfer"}
    if args.profile:
        options["profile"] = args.profile
    if args.supervised:
        options["supervised"] = True
    conductor = Conductor(os.getcwd(), hosted=False)
    scope = args.scope
    if all(map(os.path.exists, scope)):  # in a shell, a path starts from the current folder
        scope = [_from_root(conductor.project, path) for path in scope]
    run = conductor.start_with(" ".join(scope).strip(), options)
    exit_code = drive(conductor, run, as_json)
    was_cancelled = conductor.driver(run).run.state.outcome == Signal.CANCELLED
    return UNDECIDED if was_cancelled else exit_code


def _from_root(project: Project, path: str) -> str:
    """Returns a path from the project's root, or the whole of one that lies outside."""
    full = os.path.realpath(path)
    return project.relative(full) if full.startswith(project.root) else full
