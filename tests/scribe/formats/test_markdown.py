"""Whatever the text, real parsers find in it only the structure that the code put there."""

import html
import random
import re

import pytest

from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import (
    Heading,
    Item,
    Paragraph,
    Verbatim,
    bullets,
    code,
    hyperlink,
    strong,
    table,
)
from tests.support.projects import cli_json

PIECES = [
    *"`*_[]()<>!#|\\~$&-+=:. \n\t\rax1한",
    *[
        "```",
        "~~~",
        "**",
        "---",
        "1. ",
        "    ",
        "\\|",
        "&amp;",
        "&#60;",
        "<!--",
        "\x1b[2J",
        "\u202e",
        "\u2028",
    ],
    *[
        "<img src=x>",
        "<script>",
        "![a](//example.com/a.png)",
        "[a]: /b",
        "[^1]",
        "[ ] ",
        "www.example.com",
    ],
    *["https://example.com/a", "<https://example.com>", "`<b>`"],
]


@pytest.fixture(params=["github", "markdown-it"])
def parse(request, component, monkeypatch):
    monkeypatch.syspath_prepend(component("markdown"))
    import cmarkgfm
    from markdown_it import MarkdownIt

    if request.param == "github":
        return lambda text: cmarkgfm.github_flavored_markdown_to_html(
            text, cmarkgfm.Options.CMARK_OPT_UNSAFE
        )
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def document(text):
    return [
        Heading(text),
        Paragraph(text),
        Paragraph(
            [text, hyperlink(text, text), text, text, " ", strong(text), " ", code(text), text]
        ),
        *bullets([text, Item(text, [Verbatim(text), *bullets([text])])], numbered=True),
        *table([text, text], [[text, code(text)], [hyperlink(text, text), "end"]]),
    ]


def structure(page):
    return re.findall(r"<(/?(?!code)[\w!?]+)", page)


def letters(text):
    return re.sub(r"[\s`]", "", text)


def test_no_text_adds_or_breaks_any_structure(parse):
    expected = structure(parse(markdown.render(document("a"))))
    chance = random.Random(6)
    for _ in range(2000):
        text = "".join(chance.sample(["a", *chance.choices(PIECES, k=5)], 6))
        assert structure(parse(markdown.render(document(text)))) == expected, repr(text)


def test_every_character_can_still_be_read(parse):
    chance = random.Random(7)
    for _ in range(2000):
        text = "".join(chance.choices([piece for piece in PIECES if piece.isprintable()], k=6))
        shown = html.unescape(re.sub("<[^>]*>", "", parse(markdown.render([Paragraph(text)]))))
        assert letters(shown) == letters(text), repr(text)


def test_ordinary_text_is_left_as_it_was_typed():
    text = "Call format_price() in shop/cart.py when a < b & `total` is 1.5 (see F1)."
    assert markdown.render([Paragraph(text)]) == text + "\n"


def test_no_document_of_a_hostile_run_has_foreign_markup(parse, hostile, project):
    own = {
        "h1",
        "h2",
        "h3",
        "p",
        "strong",
        "ul",
        "ol",
        "li",
        "pre",
        "a",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    for path in hostile["documents"] + cli_json(project, "report", "weekly")["documents"]:
        text = (project / path).read_text(encoding="utf-8")
        page = parse(text.rpartition("<!-- ensembra")[0])
        assert {name.strip("/") for name in structure(page)} <= own
        assert page.count("<h1") == 1
        assert "&lt;img src=x&gt;" in page
        assert not {"\x1b", "\x07", "\u202e"} & set(text)
        assert all(target.endswith(".md") for target in re.findall(r'href="(.*?)"', page))
