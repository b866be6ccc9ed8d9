"""What the code has to say about a change: to the auditors, and in the headline."""

from __future__ import annotations

from ensembra.conductor.measure.subject import Subject
from ensembra.pipeline.model.facts import Check, Drift, Proof
from ensembra.pipeline.model.records import Finding
from ensembra.pipeline.risk import drift
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.redact import redact, secrets_in
from ensembra.sections import Section
from ensembra.text import capped, some

MAX_ROWS = 40
NO_CHECKS = "no checks ran"
_LONGEST_QUOTE = 200
_DRIFT = {
    "unplanned": "was changed, and is not in the plan",
    "untouched": "is in the plan, and was not changed",
}
_UNPROVEN = {"not_proven": "not proven by a test", "unknown": "proof by test is unknown"}


def on_checks(subject: Subject, changes: list[Change], checks: list[Check]) -> list[Section]:
    """Returns what the checks said, and where the change may have weakened them."""
    results = "\n\n".join(_result(check, subject.old_failures) for check in checks)
    commands = [check["command"] for check in checks]
    return [
        Section("Checks", results or "No checks ran."),
        _rows("Removed or weakened tests", drift.weakened_tests(changes)),
        _rows("Edited check configuration", drift.check_configuration(changes, commands)),
    ]


def on_doubts(
    drifts: list[Drift], risks: list[str], proof: Proof | None, caveats: list[str]
) -> list[Section]:
    """Returns what should make an auditor look twice."""
    departures = [f"{each['grade']}: {each['path']} {_DRIFT[each['kind']]}" for each in drifts]
    return [
        _rows("Drift from the plan", departures),
        _rows("Risk", risks),
        Section("Do the tests prove the change?", proof["text"] if proof else ""),
        _rows("Limits of this evidence", [caveat for caveat in caveats if caveat != NO_CHECKS]),
    ]


def _rows(title: str, rows: list[str]) -> Section:
    return Section(title, "\n".join(capped(rows, MAX_ROWS)))


def _result(check: Check, old_failures: dict[str, str]) -> str:
    command = check["command"]
    if check["status"] != "failed":
        return f"`{command}`: {check['status']}\n{check['output']}"
    return (
        f"`{command}` failed before the change and still fails. Look for failures that are new.\n"
        f"Before:\n{old_failures[command]}\nNow:\n{check['output']}"
    )


def caveats(
    subject: Subject,
    changes: list[Change],
    checks: list[Check],
    proof: Proof | None,
    required: list[str],
) -> list[str]:
    """Returns each limit of the evidence, in the few words that the headline has room for."""
    statuses = {check["command"]: check["status"] for check in checks}
    said = []
    if not checks and not any(caveat.startswith(NO_CHECKS) for caveat in subject.caveats):
        said.append(NO_CHECKS)
    for command in required:
        if command not in statuses:
            said.append(f"the required check `{command}` was not run")
    for command, status in statuses.items():
        if status == "failed":
            said.append(f"`{command}` failed before and still fails")
    if proof and proof["result"] in _UNPROVEN:
        said.append(_UNPROVEN[proof["result"]])
    unshown = [change.path for change in changes if change.withheld and change.status != "deleted"]
    if unshown:
        said.append(f"content not shown: {some(unshown, 3)}")
    return said + subject.caveats


def added_secrets(change: Change) -> list[Finding]:
    """Returns a finding for each added secret. In tests, full of made-up keys, none blocks."""
    text = "\n".join(change.new)
    added = set(change.added)
    old_lines = set(change.old)
    found = [
        (line, kind)
        for line, kind in secrets_in(text)
        if line in added and change.new[line - 1] not in old_lines
    ]
    if not found:
        return []
    shown = redact(text).split("\n")
    advice = "Read it from the environment, and revoke it if it is real."
    return [
        {
            "path": change.path,
            "line": line,
            "quote": shown[line - 1].strip()[:_LONGEST_QUOTE],
            "problem": f"This line adds a secret ({kind}). {advice}",
            "severity": "medium" if is_test(change.path) else "high",
            "located": True,
            "roles": ["code"],
        }
        for line, kind in found[:MAX_ROWS]
    ]
