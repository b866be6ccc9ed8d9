"""`ensembra allow [--withdraw] [DESTINATION | check COMMAND | probes | project]`"""

from __future__ import annotations

import os
from argparse import Namespace

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.features import allow
from ensembra.providers import PROVIDERS
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    args = _parse(words)
    project = Project(os.getcwd())
    if args.what is None:
        listing = allow.listing(project)
        report(as_json, listing, _text(listing))
        return 0
    is_allowed = not args.withdraw
    if args.what == allow.CHECK:
        said = allow.rule_on_check(project, args.command, is_allowed)
    elif args.what == allow.PROBES:
        said = allow.rule_on_probes(project, is_allowed)
    elif args.what == allow.PROJECT:
        said = allow.rule_on_project(project, is_allowed)
    else:
        said = allow.rule_on_destination(project, args.what, is_allowed)
    report(as_json, {**allow.listing(project), "say": said}, said)
    return 0


def _parse(words: list[str]) -> Namespace:
    parser = Parser("allow", _epilog())
    parser.add_argument("what", nargs="?", help="one of the names below")
    parser.add_argument("command", nargs="?", help="with `check`: the exact command, in quotes")
    parser.add_argument(
        "--withdraw", action="store_true", help="take it back; runs will not ask for it again"
    )
    args = parser.parse_intermixed_args(words)
    needs_command = args.what == allow.CHECK
    has_command = args.command is not None
    if needs_command != has_command:
        parser.error(
            'give one name, or a command in quotes, as in: ensembra allow check "pytest -q"'
        )
    if args.withdraw and args.what is None:
        example = next(iter(PROVIDERS))
        parser.error(f"say what to withdraw, as in: ensembra allow --withdraw {example}")
    return args


def _epilog() -> str:
    services = []
    servers = []
    coding_clis = []
    for name, provider in PROVIDERS.items():
        if provider.cli:
            coding_clis.append(name)
        elif provider.consent == "address":
            servers.append(name)
        else:
            services.append(name)
        if provider.cloud:
            services.append(provider.cloud.name)
    servers.append("or a URL")
    meanings = {
        ", ".join(services): "a hosted service",
        ", ".join(servers): "a server on another machine, at the address that it has now",
        ", ".join(sorted(coding_clis)): "a coding CLI, on your account",
        f'{allow.CHECK} "COMMAND"': "run this command as one of the project's checks",
        allow.PROBES: "let auditors run small scripts of their own, in a sandbox",
        allow.PROJECT: "use the project's own settings, presets and prompts",
    }
    width = max(map(len, meanings))
    rows = [f"  {names:{width}}   {meaning}" for names, meaning in meanings.items()]
    return "\n".join(["With no arguments, it lists what is allowed for this project.", "", *rows])


def _text(listing: allow.Listing) -> str:
    lines = []
    for kind in ("destinations", "checks", "refused"):
        lines.append(f"{kind}: {', '.join(listing[kind]) or 'none'}")
    if listing["probes"]:
        lines.append("probes: allowed")
    if listing["project"] is not None:
        lines.append(f"the project's own files: {'in use' if listing['project'] else 'not in use'}")
    return "\n".join(lines)
