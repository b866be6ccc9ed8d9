"""Reads what a probe printed."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.evidence.probing.jail.job import Ended
from ensembra.pipeline.model.records import Probe
from ensembra.redact import redact
from ensembra.text import printable

_ROOM = 1500  # characters
_ROOM_FOR_VERDICTS = 900
_LONGEST_LINE = 400
_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]*[A-Za-z]"
_NOISE = "Picked up JAVA_TOOL_OPTIONS"
# An exception's message is not among the prefixes, since a crash shows nothing.
_VERDICT = (
    r"\s*(?:[\w.-]+\.go:\d+: "  # Go's t.Log
    r"|\d{4}/\d\d/\d\d \d\d:\d\d:\d\d "  # Go's log
    r"|# "  # TAP
    r"|(?:test \S+|\w+ \(\S+\)) \.\.\. "  # Rust and unittest
    r"|(?:\S+\.py(?:::\S+)? )?[.FEsx]*)"  # the progress of pytest, or nothing
    r"((?:FAULT:|MET\b).*)"
)
# A probe may catch these, and a pipe or a later command hides their exit code.
_NOT_LOADED = (
    r"No module named|cannot import name|ModuleNotFoundError|ImportError"
    r"|Cannot find (?:module|package)|MODULE_NOT_FOUND|cannot load such file|LoadError"
    r"|Failed opening|Class \S+ not found|ClassNotFoundException|NoClassDefFoundError"
    r"|no tests to run|error: could not compile|\[(?:build|setup) failed\]|undefined reference to"
    r"|:\d+: (?:fatal )?error: |error while loading shared|sh: .*: (?:command )?not found$"
)


class Outcome(NamedTuple):
    shows_fault: bool
    output: str
    has_finished: bool = True  # it loaded the code, and neither crashed nor was stopped


def outcome(ended: Ended, probe: Probe, folder: str, doubt: str = "") -> Outcome:
    """Returns whether a fault was shown, with the lines that say so first and the end after.

    `doubt` is a reason to think that the probe did not run the changed code.
    """
    plain = re.sub(_TERMINAL_ESCAPE, "", ended.output).replace(f"{folder}/", "")
    source = {line.strip() for line in redact(probe["code"]).splitlines()}
    verdicts = []
    others = []
    for line in redact(printable(plain.replace("\r", "\n"))).split("\n"):
        found = re.match(_VERDICT, line)
        if found and line.strip() not in source:  # a traceback echoes whole lines of the source
            verdicts.append(found[1][:_LONGEST_LINE])
        elif found:
            others.append(f"> {line.strip()}"[:_LONGEST_LINE])
        elif line.strip() and not line.startswith(_NOISE):
            others.append(line.rstrip()[:_LONGEST_LINE])
    faults = [line for line in verdicts if line.startswith("FAULT:")]
    if ended.limit:
        others.append(f"It was stopped at the sandbox's limit on {ended.limit}.")
    elif ended.exit_code:
        others.append(f"Exit code {ended.exit_code}.")
    elif not faults and any(re.search(_NOT_LOADED, line) for line in others):
        doubt = "Something could not be loaded or built, so it disproves nothing."
    if doubt and (faults or not (ended.limit or ended.exit_code)):
        others.append(doubt)
    has_finished = not (ended.limit or ended.exit_code or doubt)
    first = _fitting(list(dict.fromkeys([*faults, *verdicts])), _ROOM_FOR_VERDICTS)
    end = _fitting(others[::-1], _ROOM - len("\n".join(first)))[::-1]
    if len(end) < len(others):
        end.insert(0, "[…]")
    return Outcome(bool(faults), "\n".join([*first, *end]), has_finished)


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return lines[:count]
    return lines
