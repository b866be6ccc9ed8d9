"""The daily or weekly report, from its figures.

`path` is where the report goes, and so where its hyperlinks start from.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from ensembra.scribe.documents import debate, files, provenance
from ensembra.scribe.documents.task_report import UNVERIFIED
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Item,
    Line,
    Paragraph,
    badge,
    bullets,
    code,
    hyperlink,
    joined,
    prose,
    section,
    strong,
    table,
)
from ensembra.scribe.periods.calendar import WEEKLY
from ensembra.scribe.periods.records import Commit, Figures, TaskRow
from ensembra.text import capped, counted, one_line

MOST_LISTED = 40
_MOST_TASKS_ON_ONE_SCREEN = 6
_MOST_NEXT_ON_ONE_SCREEN = 3
_MOST_POINTS_FOR_A_TASK = 3
_LONGEST_POINT = 400

_Entry = TypeVar("_Entry")


def whole_report(figures: Figures, path: str, sentences: str) -> list[Block]:
    title = f"{figures['kind'].capitalize()} report, {figures['period']}"
    if figures["kind"] == WEEKLY:
        title += f" ({figures['first']} to {figures['last']})"
    return [
        Heading(title, 1),
        *_opening(figures),
        *prose(sentences),
        *work_done(figures, path),
        *section("Cost", _cost(figures)),
    ]


def one_screen(figures: Figures) -> list[Block]:
    """Returns a short form of the report, for the conversation."""
    tasks = figures["tasks"]
    return [
        *_opening(figures),
        *_latest(tasks, _MOST_TASKS_ON_ONE_SCREEN, lambda row: [_outcome(row), ": ", row["title"]]),
        *section("Next", _points_by_task(tasks, "next", _MOST_NEXT_ON_ONE_SCREEN), level=3),
    ]


def work_done(figures: Figures, path: str) -> list[Block]:
    """Returns every section but the cost."""
    tasks = figures["tasks"]
    header = ["Task", "Preset", "Outcome", "Consensus", "Reworks"]
    commits = _latest(figures["commits"], MOST_LISTED, _commit)
    return [
        *section("What to do next", _points_by_task(tasks, "next")),
        *section("Tasks", table(header, [_cells(row, path) for row in tasks], numeric=2)),
        *section("Open items", _points_by_task(tasks, "open")),
        *section("Decisions", _points_by_task(tasks, "decisions")),
        *section("Reuse", _reuse(tasks)),
        *section("Commits", commits, prose(figures.get("git_error", ""))),
    ]


def _opening(figures: Figures) -> list[Block]:
    """Returns the totals, and which runs they leave out."""
    totals = _totals(figures)
    after = f" {', '.join(totals)}." if totals else ""
    blocks: list[Block] = [Paragraph([strong(_outcomes(figures)), after])]
    if figures["damaged"]:
        runs = joined(map(code, figures["damaged"]))
        blocks.append(Paragraph(["Skipped, since their journals are damaged: ", runs]))
    if UNVERIFIED in figures["outcomes"]:
        blocks += prose(
            "An unverified run was not written by your Ensembra, or was edited. It counts in no "
            "figure."
        )
    return blocks


def _outcomes(figures: Figures) -> str:
    if not figures["outcomes"]:
        preposition = "in" if figures["kind"] == WEEKLY else "on"
        return f"No tasks {preposition} {figures['period']}."
    counts = ", ".join(f"{number:,} {outcome}" for outcome, number in figures["outcomes"].items())
    return f"{counted(len(figures['tasks']), 'task')}: {counts}."


def _totals(figures: Figures) -> list[str]:
    totals = []
    if figures["consensus"] is not None:
        totals.append(f"{figures['consensus']}% mean consensus")
    if figures["reworks"]:
        totals.append(counted(figures["reworks"], "rework"))
    if figures["commits"]:
        totals.append(counted(len(figures["commits"]), "commit"))
    if figures["off_claude"] is not None:
        totals.append(f"{figures['off_claude']}% of tokens kept off Claude")
    return totals


def _cells(row: TaskRow, path: str) -> list[Line]:
    title: Line = row["title"]
    if row["report"]:
        title = hyperlink(row["title"], files.relative(row["report"], path))
    consensus = "" if row["consensus"] is None else f"{row['consensus']}%"
    return [title, row["preset"], _outcome(row), consensus, str(row["reworks"] or "")]


def _outcome(row: TaskRow) -> Line:
    return joined([badge(row["outcome"]), row["since"] or ""])


def _latest(
    entries: Sequence[_Entry], most: int, show: Callable[[_Entry], Line | Item]
) -> list[Block]:
    """Returns the end of a long list, since that is what is still on the reader's mind."""
    lines = [show(entry) for entry in entries[-most:]]
    if len(entries) > most:
        lines.insert(0, f"…{len(entries) - most:,} earlier, then:")
    return bullets(lines)


def _points_by_task(
    tasks: list[TaskRow], field: Literal["next", "open", "decisions"], most: int = MOST_LISTED
) -> list[Block]:
    def points(row: TaskRow) -> Item:
        texts = [one_line(text, _LONGEST_POINT) for text in row[field]]
        shown = capped(texts, _MOST_POINTS_FOR_A_TASK, " in its report.")
        return Item(strong(row["title"]), bullets(shown))

    return _latest([row for row in tasks if row[field]], most, points)


def _reuse(tasks: list[TaskRow]) -> list[Block]:
    taken: dict[str, str] = {}
    missed: dict[str, str] = {}
    for row in tasks:
        taken.update(row["taken"])
        missed.update(row["missed"])
    return bullets(debate.reuse_lines(taken, missed))


def _commit(commit: Commit) -> Line:
    return [code(commit["commit"]), f" {commit['subject']} ({commit['author']})"]


def _cost(figures: Figures) -> list[Block]:
    rows = [
        [name, f"{total['calls']:,}", *provenance.token_cells([total])]
        for name, total in figures["providers"].items()
    ]
    columns = provenance.TOKEN_COLUMNS
    fallbacks = [f"{number:,} × {failure}" for failure, number in figures["fallbacks"].items()]
    return [
        *table(["Provider", "Calls", *columns], rows, numeric=1 + len(columns)),
        *section("Fallbacks", bullets(fallbacks[:MOST_LISTED]), level=3),
    ]
