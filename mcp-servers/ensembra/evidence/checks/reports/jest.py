"""Asks Jest for its JSON file, where a script's own NODE_OPTIONS keeps the hook out."""

from __future__ import annotations

import json
import re

from ensembra.evidence.checks.reports.records import Case, Outcome, Report
from ensembra.evidence.checks.reports.steps import PLAIN_PATH, read, steps_of

_FILE = "jest.json"
_ONE_SCRIPT = r"(?:cd [^&|;]+&& *)?(npm|pnpm|yarn)(?: run)? [\w:.-]+"
_WITH_OWN_OPTIONS = r"[^|<>#]*NODE_OPTIONS=[^|<>#]* jest(?: [^|<>#]*)?"
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


def with_report(command: str, root: str, folder: str) -> str:
    """Returns the command, with the options added if they are sure to reach Jest."""
    steps = steps_of(command, root)
    if len(steps) != 1 or not re.fullmatch(_WITH_OWN_OPTIONS, steps[0].text):
        return command
    if re.search(r"--json|--outputFile| -- ", steps[0].text) or not re.fullmatch(
        PLAIN_PATH, folder
    ):
        return command
    options = f"--json --outputFile={folder}/{_FILE}"
    if command.endswith(steps[0].text):
        return f"{command} {options}"
    script = re.fullmatch(_ONE_SCRIPT, command)
    if not script or json.dumps(steps[0].text) not in read(steps[0].folder, "package.json"):
        return command
    return f"{command} -- {options}" if script[1] == "npm" else f"{command} {options}"


def read_report(folder: str) -> list[Report]:
    try:
        run = json.loads(read(folder, _FILE))
    except ValueError:
        return []
    cases = []
    for file in run["testResults"]:
        for test in file["assertionResults"]:
            title = " > ".join([*test["ancestorTitles"], test["title"]])
            detail = "\n".join(test["failureMessages"] or [])
            outcome = _OUTCOMES.get(test["status"], "skipped")
            cases.append(Case(file["name"], title, outcome, detail, detail))
        if file["status"] == "failed" and not file["assertionResults"]:
            cases.append(Case(file["name"], "", "failed", file["message"], file["message"]))
    return [Report("jest", cases, len(run["testResults"]) >= run["numTotalTestSuites"])]
