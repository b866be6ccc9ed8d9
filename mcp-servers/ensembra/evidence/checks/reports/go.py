"""Asks `go test` for its events, narrows it to packages, and reads what it prints."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ensembra.evidence.checks.reports.records import Case, Outcome, Report, Selection
from ensembra.evidence.checks.reports.steps import PLAIN_PATH, STARTERS, read

# Only a `go test` that is the whole command: no pipe or script reads what it prints.
_PLAIN = rf"""((?:cd [^&|;]+&& *)?{STARTERS}go test)((?: [^&|;<>\n]*)?)"""
_EVERY_PACKAGE = r"(?<= )\./\.\.\.(?= |$)"
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME) |--- (?:PASS|SKIP|FAIL): |(?:PASS|FAIL)$)"
_PACKAGE_ENDS = r"(ok  |FAIL|\?   )\t(\S+)(?:[\t ]|$)"


class Event(NamedTuple):
    action: str
    package: str
    test: str
    output: str = ""


def can_narrow(command: str) -> bool:
    return bool(re.fullmatch(_PLAIN, command) and re.search(_EVERY_PACKAGE, command))


def with_report(command: str) -> str:
    plain = re.fullmatch(_PLAIN, command)
    return f"{plain[1]} -json{plain[2]}" if plain and "-json" not in command else command


def variables(folder: str, env: Mapping[str, str]) -> dict[str, str]:
    """Returns what makes a wrapped `go test` name its tests. `-json` would change `go list` too."""
    if not read(folder, "go.mod") and not read(folder, "go.work"):
        return {}
    # The variable hides what `go env -w` has stored.
    homes = [env.get("XDG_CONFIG_HOME", "~/.config"), "~/Library/Application Support"]
    files = [os.path.join(home, "go", "env") for home in (*homes, env.get("APPDATA", "~"))]
    stored = "\n".join(
        read("", os.path.expanduser(file)) for file in [env.get("GOENV", ""), *files]
    )
    flags = [env.get("GOFLAGS", ""), *re.findall(r"(?m)^GOFLAGS=(.*)", stored)]
    return {"GOFLAGS": f"{next(filter(None, flags), '')} -test.v=true".strip()}


def narrowed(command: str, folder: str, root: str, selection: Selection) -> str | None:
    """Returns the command for the packages of the selected files, or None if it has none."""
    packages = set()
    for path in selection.wanted_files:
        file = Path(root, path)
        package = file if file.is_dir() else file.parent
        if _is_among_all_packages(package, Path(folder)):
            packages.add(f"./{package.relative_to(folder).as_posix()}")
    if not packages:
        return None
    if not all(re.fullmatch(PLAIN_PATH, package) for package in packages):
        return command
    return re.sub(_EVERY_PACKAGE, " ".join(sorted(packages)), command)


def _is_among_all_packages(package: Path, module: Path) -> bool:
    if not package.is_relative_to(module) or not any(package.glob("*.go")):
        return False
    while package != module:
        is_ignored = package.name.startswith((".", "_")) or package.name in ("testdata", "vendor")
        if is_ignored or (package / "go.mod").exists():
            return False
        package = package.parent
    return True


def as_text(output: str) -> str:
    """Returns the output with each event replaced by what it says."""
    lines = []
    for line in output.split("\n"):
        event = _event(line)
        text = event.output.rstrip("\n") if event else line
        if not re.match(r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME) |--- PASS: )", text):
            lines.append(text)
    return "\n".join(lines)


def _event(line: str) -> Event | None:
    if not line.startswith(('{"Time"', '{"Action"', '{"ImportPath"')):
        return None
    try:
        fields = json.loads(line)
        return Event(
            fields["Action"], *(fields.get(key, "") for key in ("Package", "Test", "Output"))
        )
    except (ValueError, KeyError):
        return None


def _events(output: str) -> Iterator[Event]:
    """Yields the events of `-json`, or makes them from `-v`, which names a package at its end."""
    waiting: list[Event] = []
    test = ""
    for line in output.split("\n"):
        if event := _event(line):
            yield event
        elif end := re.match(_PACKAGE_ENDS, line):
            yield from (event._replace(package=end[2]) for event in waiting)
            yield Event("fail" if end[1] == "FAIL" else "pass", end[2], "")
            waiting = []
            test = ""
        elif mark := re.search(r"=== (RUN|CONT|NAME) +(\S+)$|--- (\w+): (\S+) \([\d.]+s\)$", line):
            test = mark[2] or mark[4]
            waiting.append(Event((mark[1] or mark[3]).lower(), "", test))
        else:
            waiting.append(Event("output", "", test, line + "\n"))


def read_report(output: str, folder: str) -> Report | None:
    actions: dict[tuple[str, str], str] = {}  # by package and test, as is what each printed
    printed: dict[tuple[str, str], list[str]] = {}
    for event in _events(output):
        key = (event.package, event.test)
        if event.action in ("run", *_OUTCOMES) and actions.get(key) != "fail":
            actions[key] = event.action
        elif event.output and not re.match(_FRAMING, event.output):
            printed.setdefault(key, []).append(event.output)
    if not actions:
        return None
    files = _Files(folder)
    failing = {package for (package, test), action in actions.items() if test and action == "fail"}
    cases = []
    for (package, test), action in actions.items():
        detail = "".join(printed.get((package, test), []))
        has_died = action == "run" and actions.get((package, "")) == "fail"
        outcome = "failed" if has_died else _OUTCOMES.get(action)
        if test and outcome:
            cases.append(Case(files.of(package, test), test, outcome, _message(detail), detail))
        elif outcome == "failed" and package not in failing:
            detail = _compiler_errors(as_text(output), package) or detail
            cases.append(Case(files.of(package, ""), "", outcome, _message(detail), detail))
    has_panicked = re.search(r'(?m)(?:^|"Output":")panic: ', output)
    return Report("go", cases, is_complete=not has_panicked and "run" not in actions.values())


def _compiler_errors(text: str, package: str) -> str:
    errors = re.search(rf"(?m)^# {re.escape(package)}\b.*\n((?:(?!FAIL|ok |# ).*\n)+)", text)
    return errors[1] if errors else ""


def _message(detail: str) -> str:
    """Returns all that a test logged, since its failure need not be the first line."""
    return " ".join(detail.partition("\ngoroutine ")[0].split())


class _Files:
    """Finds the file of a test, which Go does not report."""

    def __init__(self, folder: str) -> None:
        used = re.findall(r"(?m)^(?:use)?\s*(\.\S*)", read(folder, "go.work"))
        self._modules: dict[str, Path] = {}
        for module in [*(Path(folder, path) for path in used), Path(folder), *Path(folder).parents]:
            name = re.search(r'(?m)^module\s+"?([^\s"]+)', read(str(module), "go.mod"))
            if name:
                self._modules.setdefault(name[1], module)
        self._tests: dict[Path, dict[str, str]] = {}

    def of(self, package: str, test: str) -> str:
        """Returns a test's file, or else its package's folder, or else the package's name."""
        names = [name for name in self._modules if f"{package}/".startswith(f"{name}/")]
        if not names:
            return package
        module = max(names, key=len)
        folder = self._modules[module] / package[len(module) + 1 :]
        if folder not in self._tests:
            self._tests[folder] = {
                function: str(file)
                for file in sorted(folder.glob("*_test.go"))
                for function in re.findall(r"(?m)^func (\w+)\(", read("", str(file)))
            }
        return self._tests[folder].get(test.partition("/")[0], str(folder))
