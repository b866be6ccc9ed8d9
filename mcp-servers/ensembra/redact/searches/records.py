"""Finds secrets by their place in a record: a column of a table, or a Kubernetes Secret."""

import re
from collections.abc import Iterator

from ensembra.redact import values
from ensembra.redact.found import UNSURE, Found, Lowered
from ensembra.redact.names import Telling, telling_of
from ensembra.redact.searches.literals import GUTTER, is_label

_HEADING = (
    # The bar after a line's number makes no table of quoted code, unless another bar follows.
    rf"\n({GUTTER})(?!\d{{1,9}}\| [^|\n]*\n)"
    r"((?:\| ?)?[\w\"][\w \"]{0,40}([,;|\t])[\w \",;|\t]{1,200})\r?(?=\n)"
)
_LINE_NUMBER = r" {0,9}\d{0,9}\|"
_INSERT = r"[\w.`\"\[\]]{1,80} ?\(([\w\s,`\"\[\]]{1,600})\)\s{0,40}values"
_SQL_ROW = r"[\s,]{0,80}\(((?:'[^'\n]{0,400}'|\([^()\n]{0,200}\)|[^'()]){1,400})\)"
_SQL_CELL = r"(?:'[^']*'|\([^()]*\)|[^,])+"
_SHORTEST_WORD = 6


def recorded_secrets(text: str, lower: Lowered) -> Iterator[Found]:
    if lower.has("secret") and "kind: secret" in lower.text:
        yield from _in_manifests(text)
    if any(map(lower.has, ("pass", "pwd", "secret", "token"))):
        yield from _in_tables(text, lower)
        yield from _in_inserts(text, lower)


def _in_manifests(text: str) -> Iterator[Found]:
    """Yields every value of a Kubernetes Secret, whatever it is called."""
    for document in re.finditer(rf"(?m)(?:^(?!{GUTTER} ?---).*\n?)+", text):
        kind = re.search(rf"(?m)^({_LINE_NUMBER})?( ?[-+]? *)kind: Secret\s", document[0])
        if not kind:
            continue
        margin = f"{_LINE_NUMBER if kind[1] else ''}.{{{len(kind[2])}}}"
        blocks = re.compile(rf"(?m)^{margin}(?:stringData|data):\r?\n(?:{margin} .*\n?)+")
        entries = re.compile(rf"(?m)^{margin} +[\w.-]+: +[\"']?([^\s\"']{{4,}})")
        for block in blocks.finditer(text, *document.span()):
            for entry in entries.finditer(text, *block.span()):
                if not entry[1].startswith("{{") and not values.is_no_value(entry[1]):
                    yield Found(*entry.span(1), "value of a Kubernetes Secret", UNSURE)


def _in_tables(text: str, lower: Lowered) -> Iterator[Found]:
    """Yields the cells under a heading such as `password`, in CSV or in Markdown."""
    covered = 0
    for heading in re.finditer(_HEADING, f"\n{lower.text}"):
        gutter, line, mark = heading.groups()
        titles = [title.strip() for title in line.split(mark)]
        if heading.start() < covered or not any(map(_holds_secrets, titles)):
            continue
        may_be_code = mark != "|" and (f"{mark} " in line or not all(titles))
        rows = re.compile(rf"\n{GUTTER if gutter else ''}(.*)")
        covered = heading.end() - 1  # in the text without the added line break
        while (row := rows.match(text, covered)) and row[1].count(mark) == len(titles) - 1:
            covered = row.end()
            at = row.start(1)
            for title, cell in zip(titles, row[1].split(mark)):
                yield from _in_cell(title, cell, at, may_be_code)
                at += len(cell) + 1


def _in_inserts(text: str, lower: Lowered) -> Iterator[Found]:
    covered = 0
    for at, start in lower.places_of(("insert into ",)):
        insert = re.compile(_INSERT).match(lower.text, at + len(start))
        if not insert or at < covered:
            continue
        covered = insert.end()
        while row := re.compile(_SQL_ROW).match(text, covered):
            covered = row.end()
            cells = re.compile(_SQL_CELL).finditer(text, *row.span(1))
            for title, cell in zip(insert[1].split(","), cells):
                if cell[0].lstrip().startswith("'"):
                    yield from _in_cell(title, cell[0], cell.start(), may_be_code=False)


def _holds_secrets(title: str) -> bool:
    return telling_of(title) > Telling.LITTLE


def _in_cell(title: str, cell: str, at: int, may_be_code: bool) -> Iterator[Found]:
    value = cell.strip(" \"'`\r\n\t")
    if not _holds_secrets(title) or re.search(r"[(\[\n]", value):
        return
    is_plain_password = (
        not may_be_code
        and re.search(r"(?:pass(?:word|phrase)?|pwd?)\W*$", title)
        and re.fullmatch(rf"\w\S{{{_SHORTEST_WORD - 1},}}", value)
        and not values.is_no_value(value)
        and not is_label(value, is_likely=True)
    )
    if is_plain_password or values.is_password_like(value) or values.is_generated(value):
        start = at + cell.index(value)
        yield Found(start, start + len(value), "password in a table", UNSURE)
