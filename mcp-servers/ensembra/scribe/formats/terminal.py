"""Blocks as plain text for a terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from ensembra.scribe.formats.blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Table,
    Verbatim,
    spans,
)
from ensembra.text import printable

WIDEST_TABLE = 120


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def inline(line: Line) -> str:
    return "".join(span.text for span in spans(line)).strip()


def _width(text: str) -> int:
    """In columns: Korean, Chinese and Japanese letters take two, and combining marks none."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
        if unicodedata.category(c) != "Mn"
    )


def _indented(text: str, columns: int) -> str:
    return "\n".join(" " * columns + line for line in text.split("\n"))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        text = inline(block.text)
        return f"{text}\n{'=-'[block.level - 1] * _width(text)}" if block.level < 3 else f"{text}:"
    if isinstance(block, Paragraph):
        return inline(block.line)
    if isinstance(block, Verbatim):
        return _indented(printable(block.text).strip("\n"), 4)
    return _bullets(block) if isinstance(block, Bullets) else _table(block)


def _bullets(block: Bullets) -> str:
    rows = []
    for number, item in enumerate(block.items, 1):
        marker = f"{number}. " if block.numbered else "- "
        rows += [
            marker + inline(item.line),
            *(_indented(_block(under), len(marker)) for under in item.under),
        ]
    return "\n".join(rows)


def _table(block: Table) -> str:
    rows = [[inline(cell) for cell in row] for row in (block.header, *block.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows)]
    if sum(widths) + 2 * len(widths) > WIDEST_TABLE:  # wrapped columns cannot be read
        labelled = (
            [f"{name}: {cell}" for name, cell in zip(rows[0][1:], row[1:]) if cell]
            for row in rows[1:]
        )
        return "\n".join(
            f"- {row[0]}\n  {'; '.join(rest)}" for row, rest in zip(rows[1:], labelled)
        )
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths)]
        words = len(row) - block.figures
        lines.append(
            "  ".join(
                cell + gaps[n] if n < words else gaps[n] + cell for n, cell in enumerate(row)
            ).rstrip()
        )
    return "\n".join(lines)
