"""Blocks as Markdown, in which text can make no link, image, tag, heading, list or table of its own."""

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
_OPENS_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>=|+-]))")


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def inline(line: Line) -> str:
    merged: list[Span] = []
    for span in spans(line):
        # Neighbours are escaped as one, so that no markup can form across the seam.
        if merged and merged[-1].style == span.style != "link":
            span = span._replace(text=merged.pop().text + span.text)
        merged.append(span)
    return "".join(map(_span, merged)).strip()


def _escaped(text: str) -> str:
    text = re.sub(r"&(?=#?\w*(?:;|$))", "&amp;", _ACTIVE.sub(r"\\\g<0>", text))
    return re.sub(r"<(?! )", "&lt;", text).replace("\\`", "&#96;")


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(span: Span) -> str:
    # Parsers disagree on whether `\|` in a code span ends a table cell, and three backticks could open a block.
    if span.style == "code" and "\\|" not in span.text and "``" not in span.text:
        fence, pad = _fence(span.text, 1), " " * ("`" in span.text)
        return f"{fence}{pad}{span.text}{pad}{fence}"
    text = _escaped(span.text)
    if span.style == "link":
        target = re.sub(r"[^\w./\-\u0300-\ud7ff\ue000-\uffff]|\s", _percent, span.target)
        return f"[{text}]({'./' * target.startswith('/')}{target})"
    return f"**{text}**" if span.style in ("strong", "bad") else text


def _percent(match: re.Match[str]) -> str:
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
        return f"{_fence(text, 3)}{block.language}\n{text}\n{_fence(text, 3)}"
    return _bullets(block) if isinstance(block, Bullets) else _table(block)


def _bullets(block: Bullets) -> str:
    rows = []
    for number, item in enumerate(block.items, 1):
        marker = f"{number}. " if block.numbered else "- "
        text = "\n".join([_paragraph(item.line), *map(_block, item.under)])
        rows.append(marker + text.replace("\n", "\n" + " " * len(marker)))
    return "\n".join(rows)


def _table(block: Table) -> str:
    header, *rows = (
        [inline(cell).replace("|", "\\|") for cell in row] for row in (block.header, *block.rows)
    )
    rule = ["---"] * (len(header) - block.figures) + ["--:"] * block.figures
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
