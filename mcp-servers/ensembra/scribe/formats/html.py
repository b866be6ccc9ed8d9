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
    """`selector` is a name and its classes, as in `div.row.added`."""
    name, *classes = selector.split(".")
    named = {"class": " ".join(classes), **attributes}
    opening = "".join(
        f' {key}="{escape(printable(value))}"' for key, value in named.items() if value
    )
    inner = "".join(
        child if isinstance(child, Html) else escape(printable(child)) for child in children
    )
    return Html(f"<{name}{opening}>{inner}</{name}>")


def render(blocks: Iterable[Block]) -> Html:
    return Html("\n".join(map(_block, blocks)))


def inline(line: Line) -> Html:
    return Html("".join(map(_span, spans(line))))


def _span(span: Span) -> str:
    if span.style in ("text", "link"):  # the page is passed around alone, so it links to nothing
        return escape(span.text)
    return tag(
        span.style if span.style in ("code", "strong") else f"span.mark.{span.style}", span.text
    )


def _block(block: Block) -> Html:
    if isinstance(block, Heading):
        return tag(f"h{block.level}", inline(block.text))
    if isinstance(block, Paragraph):
        return tag("p", inline(block.line), dir="auto")
    if isinstance(block, Verbatim):
        return tag("pre", block.text.strip("\n"))
    if isinstance(block, Bullets):
        items = (tag("li", inline(item.line), render(item.under)) for item in block.items)
        return tag("ol" if block.numbered else "ul", *items)
    return _table(block)


def _table(block: Table) -> Html:
    words = len(block.header) - block.figures

    def row(name: str, cells: Iterable[Line]) -> Html:
        return tag(
            "tr",
            *(tag(name if n < words else f"{name}.figure", inline(c)) for n, c in enumerate(cells)),
        )

    body = tag("tbody", *(row("td", cells) for cells in block.rows))
    return tag("div.scroll", tag("table", tag("thead", row("th", block.header)), body))
