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

_WIDEST_TABLE = 120
_COLUMN_GAP = "  "
_VERBATIM_INDENT = 4
_UNDERLINES = {1: "=", 2: "-"}  # by the heading's level


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def inline(line: Line) -> str:
    return "".join([span.text for span in spans(line)]).strip()


def _width(text: str) -> int:
    """Returns how many columns the text takes."""
    return len(text) if text.isascii() else sum(map(_letter_width, text))


def _letter_width(letter: str) -> int:
    """Returns 0 for a combining mark, 2 for a Korean, Chinese or Japanese letter, and else 1."""
    if unicodedata.category(letter) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1


def _indented(text: str, columns: int) -> str:
    return "\n".join(" " * columns + line for line in text.split("\n"))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return _heading(block)
    if isinstance(block, Paragraph):
        return inline(block.line)
    if isinstance(block, Verbatim):
        return _indented(printable(block.text).strip("\n"), _VERBATIM_INDENT)
    if isinstance(block, Bullets):
        return _bullets(block)
    return _table(block)


def _heading(heading: Heading) -> str:
    text = inline(heading.text)
    if heading.level in _UNDERLINES:
        return f"{text}\n{_UNDERLINES[heading.level] * _width(text)}"
    return f"{text}:"


def _bullets(bullets: Bullets) -> str:
    rows = []
    for marker, item in bullets.with_markers():
        rows.append(marker + inline(item.line))
        rows += [_indented(_block(block), len(marker)) for block in item.under]
    return "\n".join(rows)


def _table(table: Table) -> str:
    header = list(map(inline, table.header))
    rows = [list(map(inline, row)) for row in table.rows]
    widths = [max(map(_width, column)) for column in zip(header, *rows)]
    if sum(widths) + len(_COLUMN_GAP) * len(widths) > _WIDEST_TABLE:
        # Wrapped columns cannot be read.
        return "\n".join(_row_as_item(header, row) for row in rows)
    return "\n".join(_row_in_columns(table, widths, row) for row in (header, *rows))


def _row_as_item(header: list[str], row: list[str]) -> str:
    labelled = [f"{name}: {cell}" for name, cell in zip(header[1:], row[1:]) if cell]
    return f"- {row[0]}\n  {'; '.join(labelled)}"


def _row_in_columns(table: Table, widths: list[int], row: list[str]) -> str:
    cells = []
    for column, cell in enumerate(row):
        padding = " " * (widths[column] - _width(cell))
        cells.append(padding + cell if table.is_numeric(column) else cell + padding)
    return _COLUMN_GAP.join(cells).rstrip()
