"""Gets reports from inside the test runners of Python and Node, and RSpec, whatever wraps them.

The files of `hooks/` are copied to a temporary folder, which a variable of each names. Each
start of a runner writes one file of JSON lines there. No option of the user's is replaced.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from ensembra.evidence.checks.reports.records import Case, Report, Selection
from ensembra.evidence.checks.reports.steps import PLAIN_PATH

_HOOKS = Path(__file__).with_name("hooks")
_NOT_A_TEST = r"\b(?:setUp|tearDown)(?:Class|Module)$"  # it runs only along with some
# tox passes on only the variables that it is told to. Its two formats name the section differently.
_THROUGH_TOX = "testenv.pass_env+=PYTHONPATH;env_run_base.pass_env+=PYTHONPATH"


def variables_for_wrappers(programs: str, root: str, env: Mapping[str, str]) -> dict[str, str]:
    """Returns what lets the hooks through a wrapper, and keeps them out of its daemon."""
    variables = {}
    if re.search(r"\btox\b", programs) and "PYTHONPATH" not in env:
        variables["TOX_OVERRIDE"] = f"{env.get('TOX_OVERRIDE', '')};{_THROUGH_TOX}".lstrip(";")
    if os.path.exists(os.path.join(root, "nx.json")):
        variables["NX_DAEMON"] = "false"  # it would outlive the hook that its NODE_OPTIONS names
    return variables


class Hooks:
    """The folder of one check's hooks and reports."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self._reports: dict[str, Report] = {}  # by file name, as is how far each has been read
        self._offsets: dict[str, int] = {}

    def install(
        self, root: str, selection: Selection | None, env: Mapping[str, str]
    ) -> dict[str, str]:
        """Writes the hooks and what is asked of them, and returns the variables that load them."""
        for hook in _HOOKS.glob("*.*"):
            shutil.copyfile(hook, self.folder / hook.name)
        preload = json.dumps((self.folder / "preload.cjs").as_posix(), ensure_ascii=False)
        rspec = (self.folder / "rspec_reporter.rb").as_posix()
        added = {
            "PYTHONPATH": f"{self.folder}{os.pathsep}",
            "NODE_OPTIONS": f"--require {preload} ",
            "SPEC_OPTS": f"--require {shlex.quote(rspec)} ",
            # Where a script sets its own PYTHONPATH, pytest's summary at least names each test.
            "PYTEST_ADDOPTS": "-rfEp ",
        }
        request = {"root": root, "added": added, **_selected(root, selection)}
        (self.folder / "request.json").write_text(json.dumps(request), "utf-8")
        return {
            name: start + env[name] if env.get(name) else start[:-1]
            for name, start in added.items()
        }

    def within(self, command: str) -> str:
        """Returns the command, with the hooks kept on a PYTHONPATH that it sets by itself."""
        if not re.fullmatch(PLAIN_PATH, str(self.folder)):
            return command
        assignment = r"(?<![^\s;&(])PYTHONPATH=(?=[\"']?[\w./$])"
        return re.sub(assignment, lambda found: f"{found[0]}{self.folder}{os.pathsep}", command)

    def has_passed_over_a_tool(self) -> bool:
        """Returns whether a linter or a type checker was left out for the sake of a few tests."""
        return (self.folder / "passed-over").exists()

    def read(self) -> list[Report]:
        """Returns the reports as far as they have been written."""
        for path in self.folder.glob("*.jsonl"):
            with path.open("rb") as file:
                file.seek(self._offsets.get(path.name, 0))
                for line in file:
                    if line.endswith(b"\n"):
                        self._take(path.name, line)
        return [self._reports[name] for name in sorted(self._reports)]

    def _take(self, name: str, line: bytes) -> None:
        self._offsets[name] = self._offsets.get(name, 0) + len(line)
        try:
            record = json.loads(line)
        except ValueError:  # the disk was full
            return
        report = self._reports.setdefault(name, Report("", [], is_complete=False))
        if "case" in record:
            report.cases.append(Case(*record["case"]))
        else:
            self._reports[name] = report._replace(**record)


def _selected(root: str, selection: Selection | None) -> dict[str, object]:
    def absolute(path: str) -> str:
        return os.path.realpath(os.path.join(root, path))

    asked = selection or Selection()
    titles: dict[str, list[str]] = {}
    whole = set(asked.files)
    for name, test in asked.tests.items():
        if name == test.path or re.search(_NOT_A_TEST, name):
            whole.add(test.path)
    for name, test in asked.tests.items():
        if test.path not in whole:
            title = name.removeprefix(f"{test.path}::")
            titles.setdefault(absolute(test.path), []).extend([title, re.sub(r" #\d+$", "", title)])
    return {
        "narrows": selection is not None,
        "only": [absolute(path) for path in asked.wanted_files],
        "titles": titles,
        "words": list(asked.words),
    }
