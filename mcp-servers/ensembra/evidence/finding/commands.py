"""The form of an approved check, and what kind of check it is.

A check is one string. One for a package below the root is `cd FOLDER && COMMAND`.
"""

from __future__ import annotations

import re
import shlex
import sys
from typing import NamedTuple

from ensembra.evidence.finding.layout import Layout, resolve
from ensembra.evidence.finding.programs import is_shell_tool, kind_of_step
from ensembra.evidence.finding.unfolding import Step, unfold
from ensembra.pipeline.model.checks import CheckKind

_IN_A_FOLDER = r"""(?s)\s*cd +((?:'[^']*'|"[^"$`]*"|[^\s'"$`&|;<>()*?~\\])+) *&& *(.+)"""
# A command that does several things is of the first of these kinds.
_BY_WEIGHT: tuple[CheckKind, ...] = ("test", "lint", "types", "format", "build")


class Command(NamedTuple):
    folder: str  # the root is ""
    command: str  # as it is run inside that folder


def split(check: str) -> Command:
    """Returns a check's folder and its command. One that leaves the project stays whole."""
    parts = re.fullmatch(_IN_A_FOLDER, check)
    if not parts:
        return Command("", check)
    folder = resolve("", shlex.split(parts[1])[0])
    if re.match(r"/|\.\.(?:/|$)|\w:|-$", folder):
        return Command("", check)
    return Command(folder, parts[2])


def join(folder: str, command: str) -> str:
    """Returns the check that runs a command in a folder."""
    if not folder:
        return command
    return f"cd {quoted('./' + folder if folder[0] == '-' else folder)} && {command}"


def typed_checks(text: str) -> list[str]:
    """Returns the checks that a user has typed, one to a line or separated by ` ;; `."""
    pieces = (piece.strip() for piece in re.split(r"[\r\n]|\s;;(?:\s|$)", text))
    checks = (re.sub(r"^`([^`]*)`$", r"\1", piece) for piece in pieces)
    return list(dict.fromkeys(filter(None, checks)))


def quoted(text: str) -> str:
    """Returns a path or a command as one word for the shell that runs checks."""
    word = shlex.quote(text)
    if sys.platform == "win32" and word != text:
        return '"' + text.replace('"', '""') + '"'
    return word


def kind_of(root: str, check: str) -> CheckKind:
    """Returns what a check does, through its scripts. An unknown program is taken to run tests."""
    return kind_of_steps(unfold(Layout(root), *split(check))) or "test"


def kind_of_steps(steps: list[Step]) -> CheckKind | None:
    """Returns what these steps do together, or None if that cannot be told."""
    kinds = {step_kind(step) for step in steps if not is_shell_tool(step.words)}
    if None in kinds and "test" not in kinds:
        return None
    return next((kind for kind in _BY_WEIGHT if kind in kinds), None)


def step_kind(step: Step) -> CheckKind | None:
    """Returns what a step does. For an unknown program, the script that calls it may say."""
    if is_shell_tool(step.words):
        return None
    names = [["run", name] for name in reversed(step.through) if name]
    kinds = [kind for kind in map(kind_of_step, [step.words, *names]) if kind]
    if kinds[:2] == ["types", "build"]:  # a compiler that is there to write its output
        return "build"
    return kinds[0] if kinds else None
