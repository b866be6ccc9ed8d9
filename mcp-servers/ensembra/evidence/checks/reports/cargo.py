"""Reads `cargo test`, whose only stable report is the text that it prints."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ensembra.evidence.checks.reports.records import Case, Outcome, Report
from ensembra.evidence.checks.reports.steps import STARTERS, read
from ensembra.evidence.checks.reports.summaries import filled_up

_PLAIN = rf"(?:cd [^&|;]+&& *)?{STARTERS}cargo(?: \+\S+)? test(?= |$)"
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_BINARY = r"(?m)^ +(?:Running (?:unittests )?(.+?) \(.*?([\w-]+)-\w+(?:\.exe)?\)|Doc-tests (\S+))$"
_TOTALS = r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored"
_PRINTED = r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$|^successes:$)"
# By setting, the variables that outrank it, with the strongest first.
_BUILD_FOLDERS = {
    "target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
    "build-dir": ("CARGO_BUILD_BUILD_DIR",),
}


def with_report(command: str) -> str:
    """Returns the command, told to go on to the other test programs after one has failed."""
    plain = re.match(_PLAIN, command)
    if not plain or "--no-fail-fast" in command:
        return command
    return f"{plain[0]} --no-fail-fast{command[plain.end() :]}"


def variables_for_a_copy(folder: str, env: Mapping[str, str]) -> dict[str, str]:
    """Returns what keeps a copy from building in a folder that it would share with the project.

    Cargo would take the old code's build for that of the project, whose files are older.
    """
    home = env.get("CARGO_HOME") or os.path.expanduser("~/.cargo")
    variables = {}
    for setting, names in _BUILD_FOLDERS.items():
        chosen = [Path(folder, env[name]) for name in names if name in env]
        for place in (Path(folder, ".cargo"), Path(home)):
            text = read(str(place), "config") or read(str(place), "config.toml")
            values = re.findall(rf"""(?m)^[^#\n]*{setting} *= *["'](.+?)["']""", text)
            chosen += [place.parent / value for value in values]
        if chosen and not chosen[0].is_relative_to(folder):
            variables[names[0]] = os.path.join(folder, "target")
    return variables


def read_report(output: str, folder: str) -> Report | None:
    unbuilt = re.findall(r"(?m)^error: could not compile `([^`]+)`", output)
    if unbuilt:
        error = re.search(r"(?ms)^error.*?(?=\n\n|\Z)", output)
        detail = error[0] if error else ""
        cases = [Case("", crate, "failed", detail, detail) for crate in sorted(set(unbuilt))]
        return Report("cargo", cases, is_complete=False)
    starts = list(re.finditer(r"(?m)^running \d+ tests?$", output))
    if not starts:
        return None
    cases = []
    previous = 0
    for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(output)]):
        headings = re.findall(_BINARY, output[previous : start.start()])
        source, binary, documented = headings[-1] if headings else ("", "", "")
        cases += _cases(output[start.end() : end], source, binary or documented, folder)
        previous = start.end()
    has_stopped = "to rerun pass" in output and not re.search(r"\d+ targets? failed", output)
    all_ended = len(re.findall(_TOTALS, output)) >= len(starts)
    return Report("cargo", cases, is_complete=all_ended and not has_stopped)


def _cases(text: str, source: str, binary: str, folder: str) -> list[Case]:
    """Returns the tests of one test program."""
    printed = dict(re.findall(_PRINTED, text))
    lines = re.findall(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", text)
    outcomes = {name: _OUTCOMES[word] for name, word in lines}
    for listed in re.findall(r"(?m)^failures:\n((?:    .+\n)+)", text):  # all that `--quiet` names
        outcomes.update({name.strip(): "failed" for name in listed.splitlines()})
    cases = []
    for name in sorted(outcomes):
        detail = printed.get(name, "").strip()
        message = re.sub(r"(?s)\A.*?panicked at [^\n]*:\n|\nnote: run with.*", "", detail)
        title = re.sub(r" ?\(line \d+\)", "", f"{binary}::{name}".lstrip(":"))
        file = _file(folder, source)
        cases.append(Case(file, title, outcomes[name], " ".join(message.split()), detail))
    totals = re.search(_TOTALS, text)
    if totals:
        return filled_up(cases, *map(int, totals.groups()))
    crash = re.search(r"\(signal: .*\)|\(exit \w+: \d+\)", text)
    return [*cases, Case("", binary or "cargo test", "failed", crash[0])] if crash else cases


def _file(folder: str, source: str) -> str:
    """Returns the file of a test program in tests/. A unit test may be in any file of its crate."""
    is_own_file = Path(source).parts[:1] == ("tests",) and read(folder, source)
    return os.path.join(folder, source) if is_own_file else ""
