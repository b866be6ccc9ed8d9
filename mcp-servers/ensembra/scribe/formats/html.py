"""Blocks as HTML. `tag` escapes whatever it has not built itself, so no text can become markup."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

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


class Html(str):
    """Markup that code wrote."""


def tag(selector: str, *children: str, **attributes: str) -> Html:
    """Returns an element, without any attribute that is empty.

    `selector` is a name and its classes, as in `div.row.added`.
    """
    name, *classes = selector.split(".")
    attributes = {"class": " ".join(classes), **attributes}
    opening = "".join(f' {key}="{_escaped(value)}"' for key, value in attributes.items() if value)
    inner = "".join(child if isinstance(child, Html) else _escaped(child) for child in children)
    return Html(f"<{name}{opening}>{inner}</{name}>")


def render(blocks: Iterable[Block]) -> Html:
    return Html("\n".join(map(_block, blocks)))


def inline(line: Line) -> Html:
    return Html("".join(map(_span, spans(line))))


def _escaped(text: str) -> str:
    return escape(printable(text))


def _span(span: Span) -> str:
    if span.style in ("text", "hyperlink"):  # the page is passed around alone, so it points nowhere
        return escape(span.text)
    if span.style in ("code", "strong"):
        return tag(span.style, span.text)
    return tag(f"span.mark.{span.style}", span.text)


def _block(block: Block) -> Html:
    if isinstance(block, Heading):
        return tag(f"h{block.level}", inline(block.text))
    if isinstance(block, Paragraph):
        return tag("p", inline(block.line), dir="auto")
    if isinstance(block, Verbatim):
        return tag("pre", block.text.strip("\n"))
    if isinstance(block, Bullets):
        items = [tag("li", inline(item.line), render(item.under)) for item in block.items]
        return tag("ol" if block.numbered else "ul", *items)
    return _table(block)


def _table(table: Table) -> Html:
    head = tag("thead", _row(table, "th", table.header))
    body = tag("tbody", *(_row(table, "td", cells) for cells in table.rows))
    return tag("div.scroll", tag("table", head, body))


def _row(table: Table, cell_tag: str, cells: Iterable[Line]) -> Html:
    drawn = []
    for column, cell in enumerate(cells):
        selector = f"{cell_tag}.figure" if table.is_numeric(column) else cell_tag
        drawn.append(tag(selector, inline(cell)))
    return tag("tr", *drawn)
