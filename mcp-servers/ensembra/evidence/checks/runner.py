"""Runs an approved command, and keeps what matters of its output."""

from __future__ import annotations

import hashlib
import os
import re
import time
from collections.abc import Mapping
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.process import run_program
from ensembra.redact import redact
from ensembra.text import printable

FAILED_OUTPUT, PASSED_OUTPUT, LONGEST_LINE = 3000, 300, 300
_UNATTENDED = {"CI": "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_FAILED_TEST = (
    r"(?m)^(?:(?:FAILED|ERROR) (\S+)(?: - .*)?|(?:FAIL|ERROR): (\w+ \(\S+\)).*|\s*--- FAIL: (\S+).*"
    r"|test (\S+) \.\.\. FAILED|\s*not ok \d+ - (.+)|\s*[●✕✖×] (.+?)(?: \([\d.]+ ?m?s\))?)$"
)
_TROUBLE = r"(?i)error|fail|panic|assert|expected|^E |not ok|:\d+:\d+"
_VARYING = (
    r"\d+(?:\.\d+)? ?(?:[mµun]?s|sec(?:onds?)?|min)\b|\d+\.\d+|0x[0-9a-f]+|\d+:\d\d:\d\d|\d{4}-\d\d-\d\d"
    r"|\d{5,}|(?<=:)\d+|(?<=line )\d+|\d+ passed|\S*[/\\](?:tmp|Temp|T)[/\\]\S+|[=_.-]{3,}"
)


class Result(NamedTuple):
    passed: bool
    finished: bool
    output: str
    failures: frozenset[str]  # the tests that it names as failing
    signature: str
    seconds: float


def run_check(
    command: str, folder: str, seconds: float, cancel: Cancel, env: Mapping[str, str] = {}
) -> Result:
    began = time.monotonic()
    done = run_program(command, folder, seconds, cancel, env={**_UNATTENDED, **env})
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", f"{done.output}\n{done.errors}").replace(
        folder + os.sep, ""
    )
    lines = [
        line[:LONGEST_LINE]
        for line in printable(redact(text.replace("\r", "\n"))).split("\n")
        if line.strip()
    ]
    whole = "\n".join(lines)
    failures = frozenset("".join(groups) for groups in re.findall(_FAILED_TEST, whole))
    if done.code is None:
        ending, telling = (
            f"It was stopped unfinished; the limit is {seconds:g} s (timeouts.check).",
            [],
        )
    else:
        ending, telling = (
            f"Exit code {done.code}.",
            sorted(failures or set(re.sub(_VARYING, "", whole).split("\n"))),
        )
    signature = hashlib.sha256(ascii([done.code, telling]).encode()).hexdigest()[:12]
    output = _last(lines, PASSED_OUTPUT) if done.code == 0 else [*_useful(lines), ending]
    took = round(time.monotonic() - began, 1)
    return Result(
        done.code == 0, done.code is not None, "\n".join(output), failures, signature, took
    )


def _last(lines: list[str], room: int) -> list[str]:
    start = len(lines)
    while start and len(lines[start - 1]) <= room:
        start -= 1
        room -= len(lines[start]) + 1
    return lines[start:]


def _useful(lines: list[str]) -> list[str]:
    """The end, where tools sum up, and before it the first lines that speak of trouble, with what follows each."""
    if len(_last(lines, FAILED_OUTPUT)) == len(lines):
        return lines
    end = _last(lines, FAILED_OUTPUT // 3)
    rest = lines[: len(lines) - len(end)]
    troubled = (
        n
        for n, line in enumerate(rest)
        if re.search(_TROUBLE, line) and not re.search(r"PASS|\bok$", line)
    )
    near = sorted(
        {index for n in troubled for index in range(max(0, n - 1), min(n + 3, len(rest)))}
    )
    start = _last([rest[index] for index in reversed(near)], FAILED_OUTPUT * 2 // 3)
    return [*reversed(start), "[…]", *end]
