"""`ensembra allow [--withdraw] [DESTINATION | check COMMAND | project]`"""

from __future__ import annotations

import os

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.features import allow as consent
from ensembra.json_schema import Json
from ensembra.store.project import Project

_EPILOG = """\
With no arguments, it lists what is allowed for this project.

  gemini, ollama-cloud                  a hosted service
  ollama, openai, or a URL              a server on another machine, at the address that it has now
  claude, codex, gemini-cli, opencode   a coding CLI, on your account
  check "COMMAND"                       run this command as one of the project's checks
  project                               use the project's own settings, presets and prompts"""


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("allow", _EPILOG)
    parser.add_argument("what", nargs="?", help="one of the names below")
    parser.add_argument("command", nargs="?", help="with `check`: the exact command, in quotes")
    parser.add_argument(
        "--withdraw", action="store_true", help="take it back; runs will not ask for it again"
    )
    args = parser.parse_intermixed_args(words)
    project, allow, said = Project(os.getcwd()), not args.withdraw, ""
    if (args.what == consent.CHECK) != (args.command is not None):
        parser.error(
            'give one name, or a command in quotes, as in: ensembra allow check "pytest -q"'
        )
    if args.what == consent.CHECK:
        said = consent.rule_on_check(project, args.command, allow)
    elif args.what == consent.PROJECT:
        said = consent.rule_on_project(project, allow)
    elif args.what is not None:
        said = consent.rule_on_destination(project, args.what, allow)
    elif args.withdraw:
        parser.error("say what to withdraw, as in: ensembra allow --withdraw gemini")
    listed = consent.listing(project)
    report(as_json, {**listed, "say": said} if said else listed, said or _text(listed))
    return 0


def _text(listed: Json) -> str:
    lines = [
        f"{kind}: {', '.join(listed[kind]) or 'none'}"
        for kind in ("destinations", "checks", "refused")
    ]
    own = listed[consent.PROJECT]
    return "\n".join(
        lines
        + [f"the project's own files: {'in use' if own else 'not in use'}"] * (own is not None)
    )
