"""A run's findings as SARIF 2.1.0, for code scanning and for editors."""

from __future__ import annotations

import hashlib
from collections import Counter
from urllib.parse import quote

from ensembra import __version__
from ensembra.json_schema import Json
from ensembra.pipeline import result
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import task_report
from ensembra.text import printable

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_JUDGED = ("passed", "failed", "reported")


def log(state: State, genuine: bool) -> Json:
    found = result.standing_findings(state)
    rules = list(dict.fromkeys(finding["roles"][0] for finding in found))
    seen: Counter[str] = Counter()
    results = [_result(finding, rules, seen) for finding in found]
    results += [
        _unplaced(b, rules)
        for b in task_report.ending(state).get("blockers", ())
        if "path" not in b
    ]
    # With no results, this is all that tells a clean review from one that never took place.
    judged = genuine and state.outcome in _JUDGED
    verdict = {
        "level": "note" if judged else "error",
        "message": _message(task_report.verdict(state, genuine)),
    }
    run = {
        "tool": {
            "driver": {"name": "Ensembra", "version": __version__, "rules": list(map(_rule, rules))}
        },
        "automationDetails": {"id": f"ensembra/{state.preset['name'] or 'run'}/{state.id}"},
        "invocations": [{"executionSuccessful": judged, "toolExecutionNotifications": [verdict]}],
        "results": results,
        "properties": {"outcome": state.outcome if genuine else "unverified"},
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> Json:
    """SARIF reads brackets as a link and braces as a placeholder."""
    marks = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": "".join(marks.get(letter, letter) for letter in printable(text))}


def _rule(name: str) -> Json:
    about = (
        "A condition of passing does not hold."
        if name == "blocker"
        else f"Raised by Ensembra's {name} review."
    )
    return {"id": name, "shortDescription": _message(about)}


def _unplaced(blocker: Json, rules: list[str]) -> Json:
    """A check that newly fails, or a criterion that is not met."""
    if "blocker" not in rules:
        rules.append("blocker")
    return {"ruleId": "blocker", "level": "error", "message": _message(blocker["problem"])}


def _result(finding: Json, rules: list[str], seen: Counter[str]) -> Json:
    said, located = findings.problem(finding), finding["located"]
    # Lines move and wording varies between runs, so an alert is known by its file and its quote.
    digest = hashlib.sha256(
        ascii((finding["path"], finding["quote"].split())).encode()
    ).hexdigest()[:32]
    seen[digest] += 1
    result = {
        "ruleId": finding["roles"][0],
        "level": _LEVELS[finding["severity"]] if located else "note",
        "partialFingerprints": {"ensembraQuote/v1": f"{digest}:{seen[digest]}"},
        "properties": {
            "severity": finding["severity"],
            "roles": finding["roles"],
            "located": located,
        },
    }
    if not located:  # its path is a model's claim, and may point anywhere
        return {
            **result,
            "message": _message(f"The quote was not found in {finding['path']}. {said}"),
        }
    place: Json = {
        "artifactLocation": {
            "uri": quote(finding["path"], errors="replace"),
            "uriBaseId": "%SRCROOT%",
        }
    }
    if finding.get("removed"):  # the line is not in the file any more
        said = f"{said} (About line {finding['line']}, which was removed: {finding['quote']})"
    else:
        place["region"] = {"startLine": finding["line"], "snippet": {"text": finding["quote"]}}
    return {**result, "message": _message(said), "locations": [{"physicalLocation": place}]}
