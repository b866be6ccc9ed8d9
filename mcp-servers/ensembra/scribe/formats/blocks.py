"""A document before it has a format. Every string in it is text: only a renderer writes markup.

The functions that return a list of blocks return an empty one when there is nothing to show, so a
document can be put together with no tests for what is missing.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Union

from ensembra.text import printable

Tone = Literal["good", "bad", "warn", "quiet"]
Style = Literal["text", "code", "strong", "hyperlink", Tone]

# Models put names in backticks. Addresses are shown as code too, since many viewers would make
# hyperlinks of them.
_IN_BACKTICKS = r"(?<!`)`([^`]{1,400})`(?!`)"
_ADDRESS = (
    r"((?:(?:https?|ftp)://|www\.|[\w.+-]{1,64}@(?=[\w-]{1,64}\.))"
    r"[^\s`<>]*[^\s`<>.,;:!?)\]'\"])"
)
_CODE = re.compile(f"{_IN_BACKTICKS}|{_ADDRESS}", re.IGNORECASE)
_MAY_HAVE_CODE = re.compile(r"[`@]|://|[wW]{3}\.")
_WHITESPACE = re.compile(r"\s+")
_WORDS_BY_TONE: dict[Tone, list[str]] = {
    "good": ["passed", "pass", "support", "agree", "met", "dismissed", "answered"],
    "bad": [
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
    ],
    "warn": [
        "unreviewed",
        "unverified",
        "unattested",
        "rework",
        "medium",
        "unknown",
        "dissent",
        "no answer",
    ],
}


class Span(NamedTuple):
    style: Style
    text: str
    target: str = ""  # a hyperlink's relative path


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

    def with_markers(self) -> list[tuple[str, Item]]:
        """Returns each item after its marker in plain text, such as `- ` or `2. `."""
        if self.numbered:
            return [(f"{number}. ", item) for number, item in enumerate(self.items, 1)]
        return [("- ", item) for item in self.items]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Line]]
    numeric: int = 0  # how many of the last columns hold numbers, and so are aligned right

    def is_numeric(self, column: int) -> bool:
        return column >= len(self.header) - self.numeric


Block = Union[Heading, Paragraph, Verbatim, Bullets, Table]


def code(text: str) -> Span:
    return Span("code", text)


def strong(text: str) -> Span:
    return Span("strong", text)


def hyperlink(text: str, path: str) -> Span:
    return Span("hyperlink", text, path)


def tone(word: str | None) -> Tone:
    for name, words in _WORDS_BY_TONE.items():
        if word in words:
            return name
    return "quiet"


def badge(word: str) -> Span:
    """Returns an outcome, a vote or a severity in the tone that goes with it."""
    return Span(tone(word), word)


def joined(lines: Iterable[Line], between: str = ", ") -> Line:
    """Returns the lines that are not empty as one line."""
    parts: list[Line] = []
    for line in lines:
        if line:
            parts += [between, line] if parts else [line]
    return parts


def prose(text: str) -> list[Block]:
    """Returns a paragraph for each line that is not blank."""
    return [Paragraph(line) for line in text.splitlines() if line.strip()]


def bullets(lines: Iterable[Line | Item], numbered: bool = False) -> list[Block]:
    """Returns a list of the lines that are not empty."""
    items = [line if isinstance(line, Item) else Item(line) for line in lines if line]
    return [Bullets(items, numbered)] if items else []


def table(header: Sequence[str], rows: Sequence[Sequence[Line]], numeric: int = 0) -> list[Block]:
    return [Table(header, rows, numeric)] if rows else []


def section(title: str, *groups: Sequence[Block], level: int = 2) -> list[Block]:
    """Returns the blocks under a heading, or nothing if there are none to put under it."""
    blocks = [block for group in groups for block in group]
    return [Heading(title, level), *blocks] if blocks else []


def spans(line: Line) -> list[Span]:
    """Returns what a renderer draws: pieces with no line break and no control character."""
    if isinstance(line, list):
        return [span for part in line for span in spans(part)]
    if isinstance(line, Span):
        text = _flattened(line.text).strip()
        return [Span(line.style, text, line.target)] if text else []
    return _text_and_code(_flattened(line))


def _flattened(text: str) -> str:
    if text.isprintable() and "  " not in text:  # as nearly all text is, and this test is quick
        return text
    return _WHITESPACE.sub(" ", printable(text))


def _text_and_code(text: str) -> list[Span]:
    if not _MAY_HAVE_CODE.search(text):  # the full pattern is slow, and a roll-up has many cells
        return [Span("text", text)] if text else []
    # Splitting gives plain text and then the pattern's two groups, over and over.
    pieces = enumerate(_CODE.split(text))
    return [Span("code" if index % 3 else "text", piece) for index, piece in pieces if piece]
