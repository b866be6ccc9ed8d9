"""Keeps what matters of a check's output, and takes out of a failure what differs between runs."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable

from ensembra.evidence.repo.paths import pattern_of
from ensembra.redact import redact
from ensembra.text import printable

# The characters that are kept.
FAILED_OUTPUT = 3000
_PASSED_OUTPUT = 300
_LONGEST_LINE = 300
_LONGEST_TRACEBACK = 1200
_LONGEST_READ = 2000  # of a line, before it is redacted
# The lines that are kept around one that speaks of trouble.
_LINES_BEFORE = 1
_LINES_AFTER = 2
_HASH_LENGTH = 12

_TERMINAL_ESCAPE = r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)"
_TROUBLE = r"(?i)error|fail|panic|assert|expected|^E |not ok|:\d+:\d+"
_SUCCESS = r"PASS|\bok$"
# The list of passes that we asked pytest for, and stack frames that are not the project's.
_NOISE = r"PASSED \S+::|\s+at .*(?:node_modules|node:|<anonymous>|ensembra-check-)"
# What differs between two runs that fail in the same way. Other numbers may be the failure.
_CHANCE = (
    r"\b\d+(?:\.\d+)? ?(?:[mµun]?s|sec(?:onds?)?|min)\b"  # durations
    r"|\b0x[0-9a-f]{4,}|\d+:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\d|\bid='\d+'"  # addresses and times
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # UUIDs
    r"|(?<=\w)(?::\d+)+\b|(?<=line )\d+"  # line numbers and ports
    r"|(?:[A-Z]:)?(?:[/\\][\w.~-]+)*[/\\](?:tmp|Temp|T)[/\\][^\s'\"]+"  # temporary paths
)
_ALSO_IN_PLAIN_TEXT = r"\d+\.\d+|\d{5,}|\d+ passed|[=_.-]{3,}"


def without_colour(text: str) -> str:
    return re.sub(_TERMINAL_ESCAPE, "", text).replace("\r\n", "\n").replace("\r", "\n")


def relative(text: str, root: str) -> str:
    folder = pattern_of(root)
    start_of_a_path = rf"(?:file:///?)?{folder}(?:/|{re.escape(os.sep)}{{1,2}})"
    return re.sub(folder, ".", re.sub(start_of_a_path, "", text))


def clean_lines(text: str, root: str) -> list[str]:
    """Returns the lines that hold anything, redacted, with paths relative to `root`."""
    lines = printable(redact(relative(without_colour(text), root))).split("\n")
    return [line[:_LONGEST_LINE] for line in lines if line.strip() and not re.match(_NOISE, line)]


def one_line(message: str, root: str) -> str:
    """Returns a failure's message as it is in every run and folder, without its stack."""
    before_stack = re.split(r"\n\s+(?:at |\+ +where |-->)|\nRequire stack", message)[0]
    text = " ".join(clean_lines(before_stack[:_LONGEST_READ], root))
    return " ".join(without_chance(text).split())[:_LONGEST_LINE]


def without_chance(text: str) -> str:
    return re.sub(_CHANCE, "", text)


def steady_lines(lines: list[str]) -> set[str]:
    """Returns what is the same in every run, of output that no reader understands."""
    return {re.sub(f"{_CHANCE}|{_ALSO_IN_PLAIN_TEXT}", "", line) for line in lines}


def short_hash(evidence: Iterable[str]) -> str:
    return hashlib.sha256(ascii(sorted(evidence)).encode()).hexdigest()[:_HASH_LENGTH]


def of_pass(lines: list[str]) -> list[str]:
    return _last(lines, _PASSED_OUTPUT)


def of_failure(lines: list[str], tracebacks: Iterable[list[str]]) -> list[str]:
    """Returns the first tracebacks or lines of trouble, and then the end, where tools sum up."""
    room = FAILED_OUTPUT * 2 // 3
    start: list[str] = []
    for traceback in tracebacks:
        longer = start + _both_ends(traceback)
        if _first(longer, room) != longer:
            break
        start = longer
    if not start and _last(lines, FAILED_OUTPUT) == lines:
        return lines
    end = _last(lines, FAILED_OUTPUT // 3)
    if start:
        shown = {line.strip() for line in start}
        return [*start, "[…]", *(line for line in end if line.strip() not in shown)]
    return [*_first(_around_trouble(lines[: len(lines) - len(end)]), room), "[…]", *end]


def _both_ends(traceback: list[str]) -> list[str]:
    """Returns a traceback without its middle. Some runners put the cause first, and some last."""
    start = _first(traceback, _LONGEST_TRACEBACK // 2)
    rest = traceback[len(start) :]
    end = _last(rest, _LONGEST_TRACEBACK // 2)
    return traceback if end == rest else [*start, "[…]", *end]


def _around_trouble(lines: list[str]) -> list[str]:
    wanted: set[int] = set()
    for number, line in enumerate(lines):
        if re.search(_TROUBLE, line) and not re.search(_SUCCESS, line):
            wanted.update(range(number - _LINES_BEFORE, number + _LINES_AFTER + 1))
    return [line for number, line in enumerate(lines) if number in wanted]


def _first(lines: list[str], room: int) -> list[str]:
    """Returns as many whole lines from the start as fit in `room` characters."""
    kept = []
    for line in lines:
        if len(line) > room:
            break
        kept.append(line)
        room -= len(line) + 1
    return kept


def _last(lines: list[str], room: int) -> list[str]:
    return _first(lines[::-1], room)[::-1]
