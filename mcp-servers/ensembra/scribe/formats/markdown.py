"""Blocks as Markdown, in which text can make no hyperlink, image, tag, heading, list or table."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ensembra.scribe.formats.blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Span,
    Table,
    Verbatim,
    spans,
)
from ensembra.text import printable

# Only what a parser could act on is escaped, because these files are also read as plain text.
_ACTIVE = re.compile(r"[\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|!$|:(?=//)|(?<=[wW]{3})\.")
_OPENS_ENTITY = re.compile(r"&(?=#?\w*(?:;|$))")
_OPENS_TAG = re.compile(r"<(?! )")
_OPENS_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>=|+-]))")
_UNSAFE_IN_TARGET = r"[^\w./\-\u0300-\ud7ff\ue000-\uffff]|\s"  # slow to compile, and often unused
_BLOCK_FENCE = 3  # the fewest backticks that open a block


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def inline(line: Line) -> str:
    merged: list[Span] = []
    for span in spans(line):
        # Neighbours are escaped as one, so that no markup can form across the seam.
        if merged and merged[-1].style == span.style and span.style != "hyperlink":
            merged[-1] = Span(span.style, merged[-1].text + span.text)
        else:
            merged.append(span)
    return "".join(map(_span, merged)).strip()


def _escaped(text: str) -> str:
    text = _ACTIVE.sub(r"\\\g<0>", text)
    text = _OPENS_ENTITY.sub("&amp;", text)
    text = _OPENS_TAG.sub("&lt;", text)
    return text.replace("\\`", "&#96;")


def _fence(text: str, shortest: int) -> str:
    """Returns a row of backticks that is longer than any in the text."""
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    length = max(shortest, longest_inside + 1)
    return "`" * length


def _span(span: Span) -> str:
    if span.style == "code" and _fits_in_backticks(span.text):
        fence = _fence(span.text, 1)
        padding = " " if "`" in span.text else ""
        return f"{fence}{padding}{span.text}{padding}{fence}"
    text = _escaped(span.text)
    if span.style == "hyperlink":
        return f"[{text}]({_relative_target(span.target)})"
    return f"**{text}**" if span.style in ("strong", "bad") else text


def _fits_in_backticks(text: str) -> bool:
    # Parsers disagree on whether `\|` in a code span ends a table cell, and a fence of three
    # backticks could open a block.
    return "\\|" not in text and "``" not in text


def _relative_target(path: str) -> str:
    target = re.sub(_UNSAFE_IN_TARGET, _percent_encoded, path)
    return f"./{target}" if target.startswith("/") else target


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode("utf-8", "replace"))


def _paragraph(line: Line) -> str:
    return _OPENS_BLOCK.sub(r"\g<0>\\", inline(line))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} " + re.sub("#$", r"\\#", inline(block.text))
    if isinstance(block, Paragraph):
        return _paragraph(block.line)
    if isinstance(block, Verbatim):
        text = printable(block.text).strip("\n")
        fence = _fence(text, _BLOCK_FENCE)
        return f"{fence}{block.language}\n{text}\n{fence}"
    if isinstance(block, Bullets):
        return _bullets(block)
    return _table(block)


def _bullets(bullets: Bullets) -> str:
    rows = []
    for marker, item in bullets.with_markers():
        text = "\n".join([_paragraph(item.line), *map(_block, item.under)])
        rows.append(marker + text.replace("\n", "\n" + " " * len(marker)))
    return "\n".join(rows)


def _table(table: Table) -> str:
    rule = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
    rows = [_cells(table.header), rule, *map(_cells, table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cells(row: Iterable[Line]) -> list[str]:
    return [inline(cell).replace("|", "\\|") for cell in row]
