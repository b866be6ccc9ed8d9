"""The daily or weekly report, from the figures of `rollup`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ensembra.json_schema import Json
from ensembra.scribe.documents import debate, files, provenance
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Item,
    Line,
    Paragraph,
    bullets,
    code,
    joined,
    link,
    mark,
    prose,
    section,
    strong,
    table,
)
from ensembra.text import counted, one_line

LISTED = 40
BRIEF = 6
PER_TASK = 3


def report(figures: Json, path: str, sentences: str = "") -> list[Block]:
    """`path` is where the report goes, which its links start from."""
    span = f" ({figures['first']} to {figures['last']})" if figures["kind"] == "weekly" else ""
    return [
        Heading(f"{figures['kind'].capitalize()} report, {figures['period']}{span}", 1),
        *_verdict(figures),
        *prose(sentences),
        *work(figures, path),
        *section("Cost", _cost(figures)),
    ]


def brief(figures: Json) -> list[Block]:
    """One screen, for the conversation."""
    tasks = _latest(figures["tasks"], BRIEF, lambda row: f"{row['outcome']}: {row['title']}")
    return [
        *_verdict(figures),
        *tasks,
        *section("Next", _by_task(figures, "next", BRIEF // 2), level=3),
    ]


def work(figures: Json, path: str) -> list[Block]:
    """All but the cost."""
    tasks = figures["tasks"]
    rows = [_row(row, path) for row in tasks]
    taken, missed = (
        {name: at for row in tasks for name, at in row[which].items()}
        for which in ("taken", "missed")
    )
    return [
        *section("What to do next", _by_task(figures, "next")),
        *section(
            "Tasks", table(["Task", "Preset", "Outcome", "Consensus", "Reworks"], rows, figures=2)
        ),
        *section("Open items", _by_task(figures, "open")),
        *section("Decisions", _by_task(figures, "decisions")),
        *section("Reuse", debate.reuse_lines(taken, missed)),
        *section(
            "Commits",
            _latest(figures["commits"], LISTED, _commit),
            prose(figures.get("git_error", "")),
        ),
    ]


def _verdict(figures: Json) -> list[Block]:
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in figures["outcomes"].items())
    nothing = f"No tasks {'in' if figures['kind'] == 'weekly' else 'on'} {figures['period']}."
    facts = [
        "" if figures["consensus"] is None else f"{figures['consensus']}% mean consensus",
        counted(figures["reworks"], "rework") if figures["reworks"] else "",
        counted(len(figures["commits"]), "commit") if figures["commits"] else "",
        ""
        if figures["off_claude"] is None
        else f"{figures['off_claude']}% of tokens kept off Claude",
    ]
    said = ", ".join(filter(None, facts))
    lead = f"{counted(len(figures['tasks']), 'task')}: {outcomes}." if outcomes else nothing
    blocks: list[Block] = [Paragraph([strong(lead), said and f" {said}."])]
    if figures["damaged"]:
        blocks.append(
            Paragraph(
                [
                    "Skipped, since their journals are damaged: ",
                    joined(map(code, figures["damaged"])),
                ]
            )
        )
    if "unverified" in figures["outcomes"]:
        blocks += prose(
            "An unverified run was not written by your Ensembra, or was edited. It counts in no figure."
        )
    return blocks


def _row(row: Json, path: str) -> list[Line]:
    return [
        link(row["title"], files.relative(row["report"], path)) if row["report"] else row["title"],
        row["preset"],
        mark(row["outcome"]),
        "" if row["consensus"] is None else f"{row['consensus']}%",
        str(row["reworks"] or ""),
    ]


def _latest(entries: Sequence[Json], most: int, show: Callable[[Json], Line | Item]) -> list[Block]:
    """The last of a long list, since those are the ones that are still on the reader's mind."""
    return bullets(
        [
            f"…{len(entries) - most:,} earlier, then:" * (len(entries) > most),
            *map(show, entries[-most:]),
        ]
    )


def _by_task(figures: Json, field: str, most: int = LISTED) -> list[Block]:
    def points(row: Json) -> Item:
        texts = [one_line(text, 400) for text in row[field][:PER_TASK]]
        rest = f"…and {len(row[field]) - PER_TASK:,} more in its report." * (
            len(row[field]) > PER_TASK
        )
        return Item(strong(row["title"]), bullets([*texts, rest]))

    return _latest([row for row in figures["tasks"] if row[field]], most, points)


def _commit(commit: Json) -> Line:
    return [code(commit["commit"]), f" {commit['subject']} ({commit['author']})"]


def _cost(figures: Json) -> list[Block]:
    rows = [
        [name, f"{total['calls']:,}", provenance.tokens([total])]
        for name, total in figures["providers"].items()
    ]
    fallbacks = [f"{number:,} × {what}" for what, number in figures["fallbacks"].items()]
    return [
        *table(["Provider", "Calls", "Tokens"], rows, figures=2),
        *section("Fallbacks", bullets(fallbacks[:LISTED]), level=3),
    ]
