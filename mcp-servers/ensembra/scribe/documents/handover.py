"""The handover: in each section, what the seat wrote and then what code found."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ensembra.pipeline import handover_topics
from ensembra.pipeline.handover_topics import SUMMARY, TOPICS
from ensembra.pipeline.model.handover_facts import HandoverFacts, ScopeFacts
from ensembra.pipeline.model.state import State
from ensembra.scribe.documents import handover_tables, task_report
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Line,
    Paragraph,
    Span,
    bullets,
    prose,
    spans,
    strong,
)
from ensembra.text import counted

Entry = Sequence[Span]  # a paragraph or a list's item; the spans of code are its citations
Entries = Mapping[str, Sequence[Entry]]  # by topic
Doubts = Mapping[str, str]  # by citation, why it is unconfirmed; empty for one that was found
Missing = Mapping[str, Sequence[str]]  # by role, the topics of a seat that gave no answer

_FENCED = re.compile(r"```[\w-]*\n(.*?)```", re.DOTALL)
_LIST_MARKER = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +")
_BARE_PATH = re.compile(
    r"(?<![\w./@:-])((?:[\w.-]{1,80}/){1,12}[\w.-]{1,80}\.[a-z]{1,5}(?::\d+)?)(?![A-Za-z0-9_/])"
)


def entries(written: Mapping[str, Sequence[str]]) -> Entries:
    """Returns each topic's texts as entries, less those that are empty."""
    return {topic: list(filter(None, map(_entry, texts))) for topic, texts in written.items()}


def _entry(text: str) -> list[Span]:
    """Returns a seat's text as plain words and citations.

    Models fence commands, add list markers and stress, and forget the backticks around a path.
    """
    text = _FENCED.sub(_rows_in_backticks, text.strip())
    entry = []
    for span in spans(_LIST_MARKER.sub("", text)):
        if span.style == "text":
            entry += _with_paths_as_code(span.text.replace("**", ""))
        else:
            entry.append(span)
    return entry


def _rows_in_backticks(fenced: re.Match[str]) -> str:
    return ", ".join(f"`{row}`" for row in fenced[1].splitlines() if row.strip())


def _with_paths_as_code(text: str) -> list[Span]:
    # Splitting gives plain text and a path in turn.
    pieces = enumerate(_BARE_PATH.split(text))
    return [Span("code" if index % 2 else "text", piece) for index, piece in pieces if piece]


def document(
    state: State, facts: HandoverFacts, said: Entries, doubts: Doubts, path: str
) -> list[Block]:
    """Returns the handover that will be written at `path`. `doubts` has every citation."""
    missing = handover_topics.missing(state)
    blocks: list[Block] = [
        Heading(_title(facts["scope"]), 1),
        *(Paragraph(_with_doubts(entry, doubts)) for entry in said[SUMMARY]),
        *_incomplete(state, missing),
        Paragraph(f"{task_report.started(state)} · {_size(facts)}. {_how_it_was_made(doubts)}"),
    ]
    for topic, found in handover_tables.by_topic(facts, path).items():
        body = [*_absent_seats(topic, missing), *_seats_words(topic, said[topic], doubts), *found]
        blocks.append(Heading(TOPICS[topic].title))
        blocks += body or prose("Nothing to report.")
    return blocks


def _title(scope: ScopeFacts) -> str:
    if scope["name"]:
        return f"Handover: {scope['project']}, {scope['name']}"
    return f"Handover: {scope['project']}"


def _size(facts: HandoverFacts) -> str:
    size = facts["size"]
    parts = [counted(size["files"], "source file"), counted(size["lines"], "line")]
    if facts["scope"]["kind"] == "subject":
        parts.append("chosen by the subject's words")
    return ", ".join(parts)


def _absent_seats(topic: str, missing: Missing) -> list[Block]:
    return [
        Paragraph([strong("Missing:"), f" the {role} seat gave no answer."])
        for role, topics in missing.items()
        if topic in topics
    ]


def _seats_words(topic: str, said: Sequence[Entry], doubts: Doubts) -> list[Block]:
    lines = [_with_doubts(entry, doubts) for entry in said]
    if TOPICS[topic].listed:
        return bullets(lines, numbered=topic != "pitfalls")
    return [Paragraph(line) for line in lines]


def _with_doubts(entry: Entry, doubts: Doubts) -> Line:
    """Returns the entry with a remark after each citation that is unconfirmed."""
    line: list[Line] = []
    for span in entry:
        if span.style != "code":
            line.append(span.text)
        elif doubts[span.text]:
            line += [span, " ", strong(f"(unconfirmed: {doubts[span.text]})")]
        else:
            line.append(span)
    return line


def _incomplete(state: State, missing: Missing) -> list[Block]:
    if not missing:
        return []
    unwritten = {topic for topics in missing.values() for topic in topics}
    titles = "; ".join(topic.title for name, topic in TOPICS.items() if name in unwritten)
    advice = (
        f" These parts have only what code found: {titles}. To fill them in: "
        f"`ensembra resume {state.id}`"
    )
    return [Paragraph([strong("Incomplete."), advice])]


def _how_it_was_made(doubts: Doubts) -> str:
    sentences = ["Models wrote the prose, and code the diagram and tables."]
    if doubts:
        unconfirmed = len(list(filter(None, doubts.values())))
        if unconfirmed:
            result = f"could not confirm {unconfirmed}, marked in the text"
        else:
            result = "found them all"
        citations = counted(len(doubts), "citation")
        sentences.append(f"Code looked up the prose's {citations} and {result}.")
    sentences.append("No command was run.")
    return " ".join(sentences)
