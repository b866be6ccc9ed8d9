"""The findings that code itself makes, about secrets that a change adds."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.pipeline.model.records import Finding
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.redact import redact, secrets_in
from ensembra.sections import Section

_MOST_FINDINGS = 40
_LONGEST_QUOTE = 200


def _in_file(change: Change) -> list[Finding]:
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
        for line, kind in found[:_MOST_FINDINGS]
    ]


def findings(run: Run, changes: list[Change]) -> list[Finding]:
    return [finding for change in changes for finding in _in_file(change)]


def questions(run: Run, changes: list[Change]) -> list[Section]:
    """Returns what auditors are asked about added values that may or may not be secrets."""
    return []
