"""The parts of a handover that need no model: its diagram, tables and lists of files."""

from __future__ import annotations

from collections.abc import Sequence

from ensembra.pipeline.model.handover_facts import (
    CommitHistory,
    CommitRow,
    DeclaredCommand,
    EarlierTask,
    HandoverFacts,
    Todos,
)
from ensembra.scribe.documents import files
from ensembra.scribe.formats.blocks import (
    Block,
    Line,
    Paragraph,
    code,
    hyperlink,
    joined,
    prose,
    table,
)
from ensembra.scribe.formats.mermaid import diagram
from ensembra.text import counted, printable

_MOST_ENTRY_POINTS = 10
_MOST_COMMANDS = 20
_MOST_TEST_FILES = 5
_MOST_COMMITS = 10
_MOST_HOT_FILES = 10
_MOST_TODOS = 10
_MOST_DOCUMENTS = 6


def by_topic(facts: HandoverFacts, here: str) -> dict[str, list[Block]]:
    """Returns what code found for each section, in their order. `here` is the handover's path."""
    documents = [_hyperlink_to(path, here) for path in facts["documents"]]
    return {
        "purpose": [],
        "architecture": _architecture(facts, here),
        "build_and_run": _commands(facts["commands"]),
        "security": _secrets(facts),
        "tests": _tests(facts["tests"]),
        "pitfalls": [],
        "recent_changes": _history(facts["history"]),
        "next_steps": [*_todos(facts["todos"]), *_earlier_tasks(facts["tasks"], here)],
        "further_reading": _first_few("Documents", documents, _MOST_DOCUMENTS),
        "dependencies": _dependencies(facts["dependencies"]),
    }


def _hyperlink_to(path: str, here: str, text: str = "") -> Line:
    return hyperlink(text or path, files.relative(printable(path), here))


def _first_few(label: str, names: Sequence[Line], most: int) -> list[Block]:
    if not names:
        return []
    ending = ", and more." if len(names) > most else "."
    return [Paragraph([f"{label}: ", joined(names[:most]), ending])]


def _switched_off(setting: str) -> list[Block]:
    return prose(f"The setting `{setting}` leaves this out.")


def _architecture(facts: HandoverFacts, here: str) -> list[Block]:
    central = [
        [_hyperlink_to(path, here), f"{lines:,}", str(importers)]
        for path, lines, importers in facts["central"]
    ]
    entry_points = list(map(code, facts["entry_points"]))
    return [
        *diagram(facts["graph"]),
        *table(["Central file", "Lines", "Imported by"], central, numeric=2),
        *_first_few("Likely entry points", entry_points, _MOST_ENTRY_POINTS),
    ]


def _commands(commands: list[DeclaredCommand]) -> list[Block]:
    rows = [[code(name), code(runs), code(path)] for name, path, runs in commands[:_MOST_COMMANDS]]
    return table(["Declared command", "What it does", "In"], rows)


def _secrets(facts: HandoverFacts) -> list[Block]:
    places: list[list[Line]] = [[code(place), what] for place, what in facts["secrets"]]
    names_by_file: dict[str, list[Line]] = {}
    for name, path in (facts["variables"] or {}).items():
        names_by_file.setdefault(path, []).append(code(name))
    variables = [[joined(names), code(path)] for path, names in names_by_file.items()]
    return [
        *(table(["Place", "What it is"], places) or prose("No secret file was found.")),
        *table(["Variables and settings", "Named in"], variables),
    ]


def _tests(tests: list[str] | None) -> list[Block]:
    if tests is None:
        return _switched_off("scan.tests")
    if not tests:
        return prose("No test files were found.")
    return _first_few(counted(len(tests), "test file"), list(map(code, tests)), _MOST_TEST_FILES)


def _history(history: CommitHistory | None) -> list[Block]:
    if history is None:
        return _switched_off("scan.history")
    if not history["commits"]:
        return prose("Git has no commits for this.")
    count = counted(history["recent"], "commit")
    if history["capped"]:
        count += " or more"
    latest = "The latest" if history["recent"] else "The latest before that"
    hot_label = f"Hot spots, by changes in the last {counted(history['hot_among'], 'commit')}"
    hot: list[Line] = [[code(path), f" ({changes})"] for path, changes in history["hot"]]
    return [
        Paragraph(f"{count} in the last {history['days']} days. {latest}:"),
        *_commit_table("Commit", history["commits"][:_MOST_COMMITS]),
        *_commit_table("Revert", history["reverts"]),
        *_first_few(hot_label, hot, _MOST_HOT_FILES),
    ]


def _commit_table(kind: str, commits: list[CommitRow]) -> list[Block]:
    rows: list[list[Line]] = [[code(commit), date, subject] for commit, date, subject in commits]
    return table([kind, "Date", "Subject"], rows)


def _todos(todos: Todos) -> list[Block]:
    rows: list[list[Line]] = [[code(place), text] for place, text in todos["first"][:_MOST_TODOS]]
    heading = "Comment"
    if todos["count"] > len(rows):
        heading += f" ({len(rows)} of {todos['count']:,})"
    return table(["Place", heading], rows) or prose("The code has no TODO comments.")


def _earlier_tasks(tasks: list[EarlierTask], here: str) -> list[Block]:
    rows = [
        [_hyperlink_to(task["path"], here, task["title"]), task["outcome"], " ".join(task["open"])]
        for task in tasks
    ]
    return table(["Earlier task", "Outcome", "Left open"], rows)


def _dependencies(by_manifest: dict[str, list[str]] | None) -> list[Block]:
    if by_manifest is None:
        return _switched_off("scan.dependencies")
    rows = [[code(path), joined(map(code, names))] for path, names in by_manifest.items()]
    return table(["Manifest", "Declares"], rows) or prose("No manifest declares any.")
