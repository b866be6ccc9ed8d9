"""The handover: in each section, what the seat wrote and then what code found."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ensembra.json_schema import Json
from ensembra.pipeline import handover_topics
from ensembra.pipeline.handover_topics import SUMMARY, TOPICS
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import files, task_report
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Line,
    Paragraph,
    Span,
    bullets,
    code,
    joined,
    link,
    prose,
    spans,
    strong,
    table,
)
from ensembra.scribe.formats.mermaid import diagram
from ensembra.text import counted, printable

Entries = Mapping[str, Sequence[Sequence[Span]]]
_SHOWN = 10
_FENCE = re.compile(r"```[\w-]*\n(.*?)```", re.DOTALL)
_BARE_PATH = re.compile(
    r"(?<![\w./@:-])((?:[\w.-]{1,80}/){1,12}[\w.-]{1,80}\.[a-z]{1,5}(?::\d+)?)(?![A-Za-z0-9_/])"
)
_OFF = "The setting `{}` leaves this out."


def entries(written: Mapping[str, Sequence[str]]) -> Entries:
    """By topic, each entry's pieces. Those with the style `code` are its citations."""
    return {
        name: [pieces for text in texts if (pieces := _pieces(text.strip()))]
        for name, texts in written.items()
    }


def _pieces(text: str) -> list[Span]:
    """Models fence commands, add list markers and stress, and forget the backticks around a path."""
    text = _FENCE.sub(
        lambda found: ", ".join(f"`{row}`" for row in found[1].splitlines() if row.strip()), text
    )
    found = []
    for span in spans(re.sub(r"^(?:[-*•]|\d{1,2}[.)]) +", "", text)):
        split = (
            _BARE_PATH.split(span.text.replace("**", ""))
            if span.style == "text"
            else ["", span.text]
        )
        found += [
            Span("code" if number % 2 else "text", piece)
            for number, piece in enumerate(split)
            if piece
        ]
    return found


def document(
    state: State, facts: Json, said: Entries, doubts: Mapping[str, str], path: str
) -> list[Block]:
    """`doubts` has every citation, with the reason why it is unconfirmed, if it is. `path` is the document's own."""
    missing, scope, size = handover_topics.missing(state), facts["scope"], facts["size"]
    code_size = f"{counted(size['files'], 'source file')}, {counted(size['lines'], 'line')}"
    matched = ", chosen by the subject's words" * (scope["kind"] == "subject")
    blocks: list[Block] = [
        Heading(f"Handover: {scope['project']}{', ' * bool(scope['name'])}{scope['name']}", 1),
        *(Paragraph(_marked(pieces, doubts)) for pieces in said[SUMMARY]),
        *_incomplete(state, missing),
        Paragraph(f"{task_report.started(state)} · {code_size}{matched}. {_assurance(doubts)}"),
    ]
    for name, found in _found(facts, path).items():
        topic, lines = TOPICS[name], [_marked(pieces, doubts) for pieces in said[name]]
        absent = [role for role, names in missing.items() if name in names]
        body = [
            *(
                Paragraph([strong("Missing:"), f" the {role} seat gave no answer."])
                for role in absent
            ),
            *(
                bullets(lines, numbered=name != "pitfalls")
                if topic.listed
                else map(Paragraph, lines)
            ),
            *found,
        ]
        blocks += [Heading(topic.title), *(body or prose("Nothing to report."))]
    return blocks


def _marked(pieces: Sequence[Span], doubts: Mapping[str, str]) -> Line:
    line: list[Line] = []
    for piece in pieces:
        line.append(piece if piece.style == "code" else piece.text)
        if piece.style == "code" and doubts[piece.text]:
            line += [" ", strong(f"(unconfirmed: {doubts[piece.text]})")]
    return line


def _incomplete(state: State, missing: Mapping[str, Sequence[str]]) -> list[Block]:
    titles = "; ".join(
        topic.title for name, topic in TOPICS.items() if any(name in n for n in missing.values())
    )
    text = f" These parts have only what code found: {titles}. To fill them in: `ensembra resume {state.id}`"
    return [Paragraph([strong("Incomplete."), text])] if missing else []


def _assurance(doubts: Mapping[str, str]) -> str:
    marked = sum(map(bool, doubts.values()))
    result = f"could not confirm {marked}, marked in the text" if marked else "found them all"
    checked = (
        f"Code looked up the prose's {counted(len(doubts), 'citation')} and {result}. "
        * bool(doubts)
    )
    return f"Models wrote the prose, and code the diagram and tables. {checked}No command was run."


def _found(facts: Json, here: str) -> dict[str, list[Block]]:
    """By section, in their order."""

    def linked(path: str, text: str = "") -> Line:
        return link(text or path, files.relative(printable(path), here))

    central = [[linked(path), f"{lines:,}", str(users)] for path, lines, users in facts["central"]]
    commands = [[code(name), code(how), code(path)] for name, path, how in facts["commands"]]
    tasks = [
        [linked(t["path"], t["title"]), t["outcome"], " ".join(t["open"])] for t in facts["tasks"]
    ]
    return {
        "purpose": [],
        "architecture": [
            *diagram(facts["graph"]),
            *table(["Central file", "Lines", "Imported by"], central, figures=2),
            *_named("Likely entry points", list(map(code, facts["entry_points"]))),
        ],
        "build_and_run": table(["Declared command", "What it does", "In"], commands[: 2 * _SHOWN]),
        "security": _secrets(facts),
        "tests": _tests(facts["tests"]),
        "pitfalls": [],
        "recent_changes": _history(facts["history"]),
        "next_steps": [
            *_todos(facts["todos"]),
            *table(["Earlier task", "Outcome", "Left open"], tasks),
        ],
        "further_reading": _named("Documents", list(map(linked, facts["documents"])), 6),
        "dependencies": _dependencies(facts["dependencies"]),
    }


def _named(label: str, names: Sequence[Line], most: int = _SHOWN) -> list[Block]:
    return (
        [Paragraph([f"{label}: ", joined(names[:most]), ", and more" * (len(names) > most), "."])]
        if names
        else []
    )


def _secrets(facts: Json) -> list[Block]:
    places = table(
        ["Place", "What it is"], [[code(place), what] for place, what in facts["secrets"]]
    )
    by_file: dict[str, list[Line]] = {}
    for name, path in (facts["variables"] or {}).items():
        by_file.setdefault(path, []).append(code(name))
    rows = [[joined(names), code(path)] for path, names in by_file.items()]
    return [
        *(places or prose("No secret file was found.")),
        *table(["Variables and settings", "Named in"], rows),
    ]


def _tests(tests: list[str] | None) -> list[Block]:
    if not tests:
        return prose(_OFF.format("scan.tests") if tests is None else "No test files were found.")
    return _named(counted(len(tests), "test file"), list(map(code, tests)), 5)


def _history(past: Json | None) -> list[Block]:
    if not past or not past["commits"]:
        return prose("Git has no commits for this." if past else _OFF.format("scan.history"))
    count = counted(past["recent"], "commit") + " or more" * past["capped"]
    hot: list[Line] = [[code(path), f" ({changes})"] for path, changes in past["hot"]]
    return [
        Paragraph(
            f"{count} in the last {past['days']} days. The latest{' before that' * (not past['recent'])}:"
        ),
        *table(
            ["Commit", "Date", "Subject"],
            [[code(name), *rest] for name, *rest in past["commits"][:_SHOWN]],
        ),
        *table(
            ["Revert", "Date", "Subject"], [[code(name), *rest] for name, *rest in past["reverts"]]
        ),
        *_named(f"Hot spots, by changes in the last {counted(past['hot_among'], 'commit')}", hot),
    ]


def _todos(todos: Json) -> list[Block]:
    rows = [[code(place), text] for place, text in todos["first"][:_SHOWN]]
    share = f" ({len(rows)} of {todos['count']:,})" * (todos["count"] > len(rows))
    return table(["Place", f"Comment{share}"], rows) or prose("The code has no TODO comments.")


def _dependencies(declared: Json | None) -> list[Block]:
    if not declared:
        return prose(
            _OFF.format("scan.dependencies") if declared is None else "No manifest declares any."
        )
    rows = [[code(path), joined(map(code, names))] for path, names in declared.items()]
    return table(["Manifest", "Declares"], rows)
