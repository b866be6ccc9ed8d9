"""Lists a project's checks: those that are approved, and those that a run would offer."""

from __future__ import annotations

from typing import TypedDict

from ensembra.conductor.checking import offers
from ensembra.evidence.finding.commands import join
from ensembra.evidence.finding.detect import Finder, Found
from ensembra.pipeline.model.checks import CheckKind
from ensembra.redact import redact
from ensembra.store.project import Project

USER = "user"  # the source of a command that no file suggests
ROOT = "."


class Row(TypedDict):
    command: str  # as it is run inside the folder
    folder: str
    kind: CheckKind
    source: str  # the file from which it comes, or else "user" or "model"
    approved: bool


def rows(project: Project) -> list[Row]:
    """Returns the approved checks first. Secrets in their commands are redacted."""
    finder = Finder(project.root)
    sources = {found.check: found.source for found in offers.known(project, finder)}
    approved = [
        offers.described(finder, check, sources.get(check, USER))
        for check in offers.approved(project)
    ]
    return [
        *(_row(found, approved=True) for found in approved),
        *(_row(found, approved=False) for found in offers.pending(project, finder)),
    ]


def _row(found: Found, approved: bool) -> Row:
    return Row(
        command=redact(found.command),
        folder=found.folder or ROOT,
        kind=found.kind,
        source=found.source,
        approved=approved,
    )


def table(listed: list[Row]) -> str:
    if not listed:
        return 'No check is approved, and none is on offer. Add one: ensembra allow check "COMMAND"'
    lines = []
    for title, approved in (("Approved:", True), ("A run would offer:", False)):
        group = [_line(row) for row in listed if row["approved"] is approved]
        if group:
            lines += [title, *group]
    return "\n".join(lines)


def _line(row: Row) -> str:
    check = join("" if row["folder"] == ROOT else row["folder"], row["command"])
    return f"  {row['kind']:6}  {check}  ({row['source']})"
