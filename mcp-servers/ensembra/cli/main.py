"""Finds the command and reports its errors. A command's module is loaded only when it is called."""

from __future__ import annotations

import sys

# Each is a module here, with `main(words, as_json) -> int`.
COMMANDS = {
    "run": "Plan, audit and document a request",
    "resume": "Go on with a run: after your edits, a question or a pause",
    "seat": "Read a seat's brief, or answer it by hand",
    "status": "List and search this project's runs",
    "show": "Print a run, or write it as an HTML page or as SARIF",
    "scan": "Find the code that a request is about, with no model",
    "review": "Audit uncommitted work, staged changes, a branch or a range",
    "ask": "Put one question to one role",
    "transfer": "Write a handover for the project, a path or a subject",
    "report": "Roll up a day's or a week's runs",
    "config": "Pick, list, get, set, reset or check settings",
    "undo": "Put back what a run changed",
    "publish": "Commit a run's audited changes, and write a pull request description",
    "doctor": "Check the set-up, and say how to fix each fault",
    "lessons": "Add, list, search, forget or prune what runs have learned",
    "checks": "List the checks that are approved, and those that would be offered",
    "allow": "Allow, list or withdraw destinations, checks and the project's own files",
    "serve": "Serve MCP on stdio",
}
_DRIVING_A_RUN = ("run", "resume", "review", "transfer", "ask")
_HELP = ("-h", "--help")
# Loading a command makes many objects and no garbage, so the usual 700 only wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
FAILED = 2
INTERRUPTED = 130


def main() -> int:
    command, *words = sys.argv[1:] or ["--help"]
    if command == "serve" and not any(word in _HELP for word in words):
        from ensembra.mcp.server import serve

        return serve()
    # The server has no use for what is imported from here on, and every session waits for it.
    import gc

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from ensembra.cli.console import show, show_error
    from ensembra.errors import Interrupted

    options = words[: words.index("--")] if "--" in words else words
    as_json = "--json" in options
    if as_json:
        words.remove("--json")
    try:
        return _perform(command, words, as_json)
    except (KeyboardInterrupt, Interrupted):
        if command in _DRIVING_A_RUN:
            show("Stopped. Finished work is kept; `ensembra resume` goes on.", aside=True)
        else:
            show("Stopped.", aside=True)
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        sys.stdout = sys.stderr
        return 0
    except Exception as error:
        show_error(error, as_json)
        return FAILED


def _perform(command: str, words: list[str], as_json: bool) -> int:
    """Performs any command but serving, and returns its exit code."""
    from importlib import import_module

    from ensembra import __version__
    from ensembra.cli.console import show
    from ensembra.errors import unknown

    if command == "--version":
        show(f"ensembra {__version__}")
        return 0
    if command in (*_HELP, "help", "serve"):
        rows = [f"  {name:9} {summary}" for name, summary in COMMANDS.items()]
        show("\n".join(["usage: ensembra COMMAND [--json] [--help] ...", "", *rows]))
        return 0
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    return int(import_module(f"ensembra.cli.{command}").main(words, as_json))
