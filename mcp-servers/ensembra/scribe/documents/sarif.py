"""A run's findings as SARIF 2.1.0, for code scanning and for editors."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from ensembra import __version__
from ensembra.json_schema import Json
from ensembra.pipeline import result
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.records import Blocker, Finding, Severity
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal
from ensembra.scribe.documents import audit_section, task_report
from ensembra.text import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS: dict[Severity, str] = {
    "critical": "error",
    "high": "error",
    "medium": "warning",
    "low": "note",
}
_JUDGED = (Signal.PASSED, Signal.FAILED, Signal.REPORTED)
_BLOCKER_RULE = "blocker"  # every other rule is named for the role that raised the finding
_DIGEST_LENGTH = 32
_WHOLE_PROJECT = "."
# SARIF reads brackets as a hyperlink and braces as a placeholder.
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def log(state: State, genuine: bool) -> Json:
    """Returns the whole of a SARIF file."""
    results = list(_results(state))
    rules = dict.fromkeys(each["ruleId"] for each in results)
    driver = {"name": "Ensembra", "version": __version__, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "automationDetails": {"id": f"ensembra/{state.preset['name'] or 'run'}/{state.id}"},
        "invocations": [_invocation(state, genuine)],
        "results": results,
        "properties": {"outcome": task_report.outcome(state, genuine)},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(state: State, genuine: bool) -> Json:
    # With no results, this is all that tells a clean review from one that never took place.
    was_judged = genuine and state.outcome in _JUDGED
    verdict = {
        "level": "note" if was_judged else "error",
        "message": _message(task_report.verdict(state, genuine)),
    }
    return {"executionSuccessful": was_judged, "toolExecutionNotifications": [verdict]}


def _message(text: str) -> Json:
    return {"text": printable(text).translate(_ESCAPES)}


def _rule(name: str) -> Json:
    if name == _BLOCKER_RULE:
        about = "A condition of passing does not hold."
    else:
        about = f"Raised by Ensembra's {name} review."
    return {"id": name, "shortDescription": _message(about)}


def _results(state: State) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    anchors = _anchors(state)
    for finding in result.standing_findings(state):
        digest = _digest(finding)
        seen[digest] += 1
        yield _finding_result(finding, f"{digest}:{seen[digest]}", anchors)
    for blocker in audit_section.open_blockers(state):
        if findings.as_finding(blocker) is None:
            yield _blocker_result(blocker, anchors[0])


def _anchors(state: State) -> list[str]:
    """Returns the paths that can hold a result with no place of its own, the best first.

    GitHub rejects the whole file if one result has no location.
    """
    changed = audit_section.measured_files(state)
    kept = [file["path"] for file in changed if file["status"] != "deleted"]
    deleted = [file["path"] for file in changed if file["status"] == "deleted"]
    scanned = state.facts["gather"].get("files", []) if "gather" in state.facts else []
    return [*kept, *deleted, *scanned, _WHOLE_PROJECT]


def _digest(finding: Finding) -> str:
    # Lines move and wording varies between runs, so an alert is known by its file and its quote.
    identity = ascii((finding["path"], finding["quote"].split()))
    return hashlib.sha256(identity.encode()).hexdigest()[:_DIGEST_LENGTH]


def _blocker_result(blocker: Blocker, anchor: str) -> Json:
    """Returns the result for a check that newly fails, or a criterion that is not met."""
    return {
        "ruleId": _BLOCKER_RULE,
        "level": "error",
        "message": _message(blocker["problem"]),
        "locations": [{"physicalLocation": _top_of(anchor)}],
    }


def _finding_result(finding: Finding, fingerprint: str, anchors: list[str]) -> Json:
    return {
        "ruleId": finding["roles"][0],
        "level": _level(finding),
        "partialFingerprints": {"ensembraQuote/v1": fingerprint},
        "properties": {
            "severity": finding["severity"],
            "roles": finding["roles"],
            "located": finding["located"],
            "evidence": findings.how_known(finding),
        },
        "message": _message(_explanation(finding)),
        "locations": [{"physicalLocation": _location(finding, anchors)}],
    }


def _level(finding: Finding) -> str:
    if findings.blocks(finding):
        return "error"
    if findings.is_unconfirmed(finding) or not finding["located"]:
        return "note"
    return _LEVELS[finding["severity"]]


def _explanation(finding: Finding) -> str:
    problem = findings.problem(finding)
    if findings.is_reproduced(finding):
        problem += f" Shown by running: {finding['probed']['output']}"
    if not finding["located"]:
        return f"The quote was not found in {finding['path']}. {problem}"
    if finding.get("removed"):
        return f"{problem} (About line {finding['line']}, which was removed: {finding['quote']})"
    return problem


def _location(finding: Finding, anchors: list[str]) -> Json:
    path = finding["path"]
    if not finding["located"]:  # its path is a model's claim, and may point anywhere
        return _top_of(path if path in anchors else anchors[0])
    if finding.get("removed"):  # a removed line is not in the file any more
        return _top_of(path)
    region = {"startLine": finding["line"], "snippet": {"text": finding["quote"]}}
    return {**_top_of(path), "region": region}


def _top_of(path: str) -> Json:
    artifact = {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    return {"artifactLocation": artifact, "region": {"startLine": 1}}
