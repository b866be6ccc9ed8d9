"""`ensembra allow [--withdraw] [DESTINATION | check COMMAND | project]`"""

from __future__ import annotations

import os

from ensembra.cli.console import Parser, report
from ensembra.store import grants, trust
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("allow", "With no arguments, it lists what is allowed for this project.")
    parser.add_argument("what", nargs="?", help="a destination such as gemini, or `check`, or `project`")
    parser.add_argument("command", nargs="?", help="with `check`: the exact command, in quotes")
    parser.add_argument("--withdraw", action="store_true", help="take it back")
    args = parser.parse_args(words)
    project = Project(os.getcwd())
    if (args.what == "check") != bool(args.command):
        parser.error('a command goes with `check`, as in: ensembra allow check "pytest -q"')
    if args.what:
        special = {
            "check": (grants.CHECKS, args.command),
            "project": (grants.TRUST, trust.fingerprint(project)),
        }
        grants.record(project, *special.get(args.what, (grants.DESTINATIONS, args.what)), not args.withdraw)
    allowed = {kind: grants.allowed(project, kind) for kind in (grants.DESTINATIONS, grants.CHECKS)}
    report(
        as_json,
        allowed,
        "\n".join(f"{kind}: {', '.join(names) or 'none'}" for kind, names in allowed.items()),
    )
    return 0
