"""A document before it has a format. Every string in it is text: only a renderer writes markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Union

from ensembra.text import printable

# Models put names in backticks. Addresses are shown as code too, since many viewers would make links of them.
_CODE = re.compile(
    r"(?<!`)`([^`]{1,400})`(?!`)"
    r"|((?:(?:https?|ftp)://|www\.|[\w.+-]{1,64}@(?=[\w-]{1,64}\.))[^\s`<>]*[^\s`<>.,;:!?)\]'\"])",
    re.IGNORECASE,
)
_TONES = {
    "good": ("passed", "pass", "support", "agree", "met", "dismissed", "answered"),
    "bad": (
        "failed",
        "fail",
        "halted",
        "oppose",
        "disagree",
        "unmet",
        "broken",
        "critical",
        "high",
        "upheld",
    ),
    "warn": (
        "unreviewed",
        "unverified",
        "unattested",
        "rework",
        "medium",
        "unknown",
        "dissent",
        "no answer",
    ),
}


class Span(NamedTuple):
    style: str  # text, code, strong, link, or a tone: good, bad, warn, quiet
    text: str
    target: str = ""  # a link's relative path


Line = Union[str, Span, list["Line"]]


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    line: Line


class Verbatim(NamedTuple):
    text: str
    language: str = "text"


class Item(NamedTuple):
    line: Line
    under: Sequence[Block] = ()


class Bullets(NamedTuple):
    items: Sequence[Item]
    numbered: bool = False


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Line]]
    figures: int = 0  # how many of the last columns are aligned right


Block = Union[Heading, Paragraph, Verbatim, Bullets, Table]


def code(text: str) -> Span:
    return Span("code", text)


def strong(text: str) -> Span:
    return Span("strong", text)


def link(text: str, path: str) -> Span:
    return Span("link", text, path)


def tone(word: str | None) -> str:
    return next((name for name, words in _TONES.items() if word in words), "quiet")


def mark(word: str) -> Span:
    """An outcome, a vote or a severity."""
    return Span(tone(word), word)


def joined(lines: Iterable[Line], between: str = ", ") -> Line:
    return [part for line in lines if line for part in (between, line)][1:]


def prose(text: str) -> list[Block]:
    return [Paragraph(line) for line in text.splitlines() if line.strip()]


def bullets(lines: Iterable[Line | Item], numbered: bool = False) -> list[Block]:
    items = [line if isinstance(line, Item) else Item(line) for line in lines if line]
    return [Bullets(items, numbered)] if items else []


def table(header: Sequence[str], rows: Sequence[Sequence[Line]], figures: int = 0) -> list[Block]:
    return [Table(header, rows, figures)] if rows else []


def section(title: str, *groups: Sequence[Block], level: int = 2) -> list[Block]:
    """Nothing, if there is nothing to put under the heading."""
    blocks = [block for group in groups for block in group]
    return [Heading(title, level), *blocks] if blocks else []


def spans(line: Line) -> list[Span]:
    """What a renderer draws: pieces with no line break and no control character."""
    if isinstance(line, list):
        return [span for part in line for span in spans(part)]
    text = re.sub(r"\s+", " ", printable(line.text if isinstance(line, Span) else line))
    if isinstance(line, Span):
        return [line._replace(text=text.strip())] if text.strip() else []
    pieces = enumerate(_CODE.split(text))
    return [Span("code" if index % 3 else "text", piece) for index, piece in pieces if piece]
