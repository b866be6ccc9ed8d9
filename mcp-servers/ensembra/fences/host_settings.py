"""Finds the deny rules of Claude Code: in its settings files, and on its command line."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ensembra.fences.files import posix, read_text

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
_MANAGED_ELSEWHERE = "/etc/claude-code"
_DENYING_OPTIONS = ("--disallowedTools", "--disallowed-tools")
_SETTINGS_OPTIONS = ("--settings", "--managed-settings")
_ENTRY = r"[^\s,(]+(?:\(.*?\)(?=[\s,]|$))?"  # a comma or a space in brackets parts nothing


class Denied(NamedTuple):
    entries: list[str]  # such as `Read(./private/**)`
    anchor: str  # the folder that a leading `/` means in them


def host_folder() -> str:
    """Returns the folder of the user's own settings for Claude Code."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser(os.path.join("~", ".claude"))


def launch_folder(root: str) -> str:
    """Returns where Claude Code was started, which may be below the project's root."""
    folder = posix(os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or root))
    return folder if folder.startswith(f"{root}/") else root


def denied_by_source(root: str) -> Iterator[Denied]:
    """Yields what each settings file and each option denies."""
    for file, anchor in _settings_files(root):
        yield Denied(_denied_in(read_text(file)), anchor)
    # Claude Code gives these to the server that it starts, and not to the commands that it runs.
    if os.environ.get("CLAUDE_PLUGIN_ROOT") and (folder := os.environ.get("CLAUDE_PROJECT_DIR")):
        yield from _on_the_command_line(posix(os.path.realpath(folder)))


def _on_the_command_line(folder: str) -> Iterator[Denied]:
    options = _options_of_the_host()
    values = [value for option in _DENYING_OPTIONS for value in options.get(option, [])]
    yield Denied([entry for value in values for entry in re.findall(_ENTRY, value)], folder)
    for option in _SETTINGS_OPTIONS:
        for value in options.get(option, [])[-1:]:  # the host reads only the last
            if value.lstrip().startswith("{"):
                yield Denied(_denied_in(value), folder)
            else:
                file = os.path.join(folder, value)
                anchor = posix(os.path.realpath(os.path.dirname(file)))
                yield Denied(_denied_in(read_text(file)), anchor)


@cache
def _options_of_the_host() -> dict[str, list[str]]:
    """Returns the values of each option. Of those that count here, only one takes several."""
    from ensembra.process.parent import parents_arguments

    options: dict[str, list[str]] = {}
    option = ""
    for word in parents_arguments():
        if word == "--":
            break
        if word.startswith("-"):
            option, sign, word = word.partition("=")
            if not sign:
                continue
        options.setdefault(option, []).append(word)
        if option not in _DENYING_OPTIONS:
            option = ""
    return options


def _settings_files(root: str) -> Iterator[tuple[str, str]]:
    """Yields each file of the host's settings, and the folder that a leading `/` means in it."""
    users = posix(os.path.realpath(host_folder()))
    yield f"{users}/settings.json", users
    yield f"{users}/remote-settings.json", root
    managed = _MANAGED_FOLDERS.get(sys.platform, _MANAGED_ELSEWHERE)
    yield f"{managed}/managed-settings.json", root
    with suppress(OSError):
        for name in sorted(os.listdir(f"{managed}/managed-settings.d")):
            if name.endswith(".json"):
                yield f"{managed}/managed-settings.d/{name}", root
    for project in dict.fromkeys(
        [root, launch_folder(root), root.partition("/.claude/worktrees/")[0]]
    ):
        yield f"{project}/.claude/settings.json", project
        yield f"{project}/.claude/settings.local.json", project


def _denied_in(text: str) -> list[str]:
    """Returns `permissions.deny`. A slip elsewhere in the file does not open the fences."""
    try:
        return [
            entry for entry in json.loads(text)["permissions"]["deny"] if isinstance(entry, str)
        ]
    except (KeyError, TypeError):
        return []
    except ValueError:
        listed = re.search(r'"deny"\s*:\s*\[((?:"[^"]*"|[^"\]])*)', text)
        return re.findall(r'"([^"]*)"', listed[1]) if listed else []


def denies_agent(root: str, agent: str) -> bool:
    """Returns whether a rule names this agent, under the tool's present name or its earlier one."""
    sources = denied_by_source(posix(os.path.realpath(root)))
    entries = {entry.strip() for denied in sources for entry in denied.entries}
    return f"Agent({agent})" in entries or f"Task({agent})" in entries
