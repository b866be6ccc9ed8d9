"""What the code has to say about a change: to the auditors, and in the headline."""

from __future__ import annotations

from ensembra.conductor.measure.subject import Subject
from ensembra.evidence.checks.proof import NOT_PROVEN, UNKNOWN
from ensembra.json_schema import Json
from ensembra.pipeline.risk import drift
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.redact import redact, secrets_in
from ensembra.sections import Section
from ensembra.text import some

MAX_ROWS = 40
NO_CHECKS = "no checks ran"
_DRIFT = {
    "unplanned": "was changed, and is not in the plan",
    "untouched": "is in the plan, and was not changed",
}
_PROOF = {NOT_PROVEN: "not proven by a test", UNKNOWN: "proof by test is unknown"}


def notes(subject: Subject, changes: list[Change], facts: Json) -> list[Section]:
    commands = [check["command"] for check in facts["checks"]]
    return [
        Section(
            "Checks",
            "\n\n".join(_check(c, subject.earlier) for c in facts["checks"]) or "No checks ran.",
        ),
        _rows("Removed or weakened tests", drift.weakened_tests(changes)),
        _rows("Edited check configuration", drift.check_configuration(changes, commands)),
        _rows(
            "Drift from the plan",
            [f"{d['grade']}: {d['path']} {_DRIFT[d['kind']]}" for d in facts["drift"]],
        ),
        _rows("Risk", facts["risk"]),
        Section("Do the tests prove the change?", facts["proof"]["text"] if facts["proof"] else ""),
        _rows(
            "Limits of this evidence",
            [caveat for caveat in facts["caveats"] if caveat != NO_CHECKS],
        ),
    ]


def _rows(title: str, rows: list[str]) -> Section:
    rest = [f"…and {len(rows) - MAX_ROWS:,} more"] * (len(rows) > MAX_ROWS)
    return Section(title, "\n".join(rows[:MAX_ROWS] + rest))


def _check(check: Json, earlier: dict[str, str]) -> str:
    if check["status"] != "failed":
        return f"`{check['command']}`: {check['status']}\n{check['output']}"
    return (
        f"`{check['command']}` failed before the change and still fails. Look for failures that are new.\n"
        f"Before:\n{earlier[check['command']]}\nNow:\n{check['output']}"
    )


def caveats(subject: Subject, changes: list[Change], facts: Json, required: list[str]) -> list[str]:
    ran = {check["command"]: check["status"] for check in facts["checks"]}
    explained = any(caveat.startswith(NO_CHECKS) for caveat in subject.caveats)
    unshown = [change.path for change in changes if change.withheld and change.status != "deleted"]
    return [
        *[NO_CHECKS] * (not ran and not explained),
        *(
            f"the required check `{command}` was not run"
            for command in required
            if command not in ran
        ),
        *(
            f"`{command}` failed before and still fails"
            for command, status in ran.items()
            if status == "failed"
        ),
        *filter(None, [_PROOF.get((facts["proof"] or {}).get("result", ""))]),
        *[f"content not shown: {some(unshown, 3)}"] * bool(unshown),
        *subject.caveats,
    ]


def added_secrets(change: Change) -> list[Json]:
    """Tests are full of made-up keys, so one there is pointed out and does not block."""
    text, added, moved = "\n".join(change.new), set(change.added), set(change.old)
    found = [
        (line, kind)
        for line, kind in secrets_in(text)
        if line in added and change.new[line - 1] not in moved
    ]
    shown = redact(text).split("\n") if found else []
    return [
        {
            "path": change.path,
            "line": line,
            "quote": shown[line - 1].strip()[:200],
            "problem": f"This line adds a secret ({kind}). Read it from the environment, and revoke it if it is real.",
            "severity": "medium" if is_test(change.path) else "high",
            "located": True,
            "roles": ["code"],
        }
        for line, kind in found[:MAX_ROWS]
    ]
