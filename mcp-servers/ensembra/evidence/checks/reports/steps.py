"""Tells what a command is made of, with the scripts and recipes that it calls. It runs nothing."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

PLAIN_PATH = r"[\w./+:\\-]+"  # it needs no quotes in any shell
_DEEPEST = 4  # scripts that call scripts
# What may stand before a program without changing what it does.
STARTERS = r"(?:(?:\w+=\S*|env|cross-env|timeout \S+|npx|(?:npm|pnpm|yarn) exec) +)*"
_MANAGER = r"(?:npm|pnpm|yarn)(?: run(?:-script)?)?|bun run"
_SCRIPT = rf"{STARTERS}(?:{_MANAGER})(?: -s| --silent)? ([\w:.-]+)(.*)"
_ONLY_SETS_UP = r"(?:export|set|source|\.|echo|unset)\b.*|\w+=\S*"
_QUOTED_OR_SEPARATOR = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(&&|\|\||;|\n)"""


class Step(NamedTuple):
    text: str
    folder: str  # in which it runs


def folder_of(command: str, root: str) -> str:
    """Returns the folder that a command changes to before it does anything."""
    change = re.match(r"""\s*cd +(?:'([^']+)'|"([^"]+)"|(\S+)) *&&""", command)
    return os.path.normpath(os.path.join(root, "".join(change.groups("")))) if change else root


def steps_of(command: str, folder: str, depth: int = 0) -> list[Step]:
    """Returns the programs that a command runs one after the other, as far as can be seen."""
    steps = []
    for text in _split(command):
        if text.startswith("cd "):
            folder = folder_of(f"{text} &&", folder)
        elif not re.fullmatch(_ONLY_SETS_UP, text):
            inner = _script(text, folder) or _recipe(text, folder)
            if inner and depth < _DEEPEST:
                steps += steps_of(inner, folder, depth + 1)
            else:
                steps.append(Step(text, folder))
    return steps


def _split(command: str) -> list[str]:
    marked = re.sub(_QUOTED_OR_SEPARATOR, lambda found: "\0" if found[1] else found[0], command)
    return [text.strip() for text in marked.split("\0") if text.strip()]


def read(folder: str, name: str) -> str:
    """Returns the text of a project's file, or "" if there is none."""
    path = Path(folder, name)
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""


def _script(text: str, folder: str) -> str:
    """Returns what a package manager runs for a step, if the step names a script."""
    call = re.fullmatch(_SCRIPT, text)
    if not call or re.search(r" (?:-[rw]|--(?:workspaces?|recursive|filter|prefix))\b", text):
        return ""
    try:
        scripts = json.loads(read(folder, "package.json"))["scripts"]
        main = scripts[call[1]] + call[2]
        parts = [scripts.get(f"pre{call[1]}"), main, scripts.get(f"post{call[1]}")]
        return " && ".join(filter(None, parts))
    except (ValueError, LookupError, TypeError):
        return ""


def _recipe(text: str, folder: str) -> str:
    """Returns what make runs for a step, if the step names plain targets."""
    call = re.fullmatch(r"make((?: \w[\w-]*)+)", text)
    if not call:
        return ""
    makefile = read(folder, "Makefile").replace("\\\n", " ")
    lines = []
    for target in call[1].split():
        rule = re.search(rf"(?m)^{target} *:(?!=)([^#\n]*).*\n((?:\t.*\n?)*)", makefile)
        if rule:
            lines += [f"make {needed}" for needed in rule[1].split()]
            lines += [line.lstrip("\t@-") for line in rule[2].splitlines()]
    return "\n".join(lines)
