"""Markdown that starts with `field: value` lines between two `---` lines.

Roles, lessons and Claude Code's skills are written so. This reads only the YAML that they use.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.store.files import not_utf8, read_text

MAX_FIELD_LINES = 200
_FENCE = "---"
_QUOTES = "\"'“”‘’"
_QUOTED_VALUE = r"""\s*(["']).*?\1(?=\s+#|\s*$)"""


class Document(NamedTuple):
    fields: dict[str, str]  # by the name in lower case; each value is one line
    body: str
    faults: list[str]  # what is wrong with the fields, of which the rest were read all the same


def read(path: str) -> Document:
    """Returns a file that was written for Ensembra, or raises its first fault."""
    text = read_text(path)
    if "\0" in text:
        raise not_utf8(path)
    document = parse(text)
    if document.faults:
        raise EnsembraError("bad-front-matter", f"{path}: {document.faults[0]}")
    return document


def parse(text: str) -> Document:
    """Returns what can be read of any text. One that does not start with `---` is all body."""
    text = text.strip()
    first, *lines = text.split("\n")
    if first.strip() != _FENCE:
        return Document({}, text, [])
    end = next((at for at, line in enumerate(lines) if line.strip() == _FENCE), len(lines))
    faults = []
    if end == len(lines):
        faults.append("the `---` at the top is never closed. Add a `---` line after the fields.")
    if end > MAX_FIELD_LINES:
        faults.append(
            f"the fields take over {MAX_FIELD_LINES} lines. Close them with `---` before the "
            "prompt."
        )
    fields = _read_fields(lines[:end], faults)
    return Document(fields, "\n".join(lines[end + 1 :]).strip(), faults)


def _read_fields(lines: list[str], faults: list[str]) -> dict[str, str]:
    """Returns the fields, and adds to `faults` for each line that it has to pass over."""
    fields: dict[str, str] = {}
    for first, *rest in _group_by_field(lines):
        name, colon, value = first.partition(":")
        name = name.strip().lower()
        if not colon:
            faults.append(f"expected `field: value` or a closing `---`, not {first[:40]!r}.")
        elif name in fields:
            faults.append(f"the field {name[:40]!r} is given twice. Keep one.")
        else:
            pieces = [_without_comment(value), *(line.strip() for line in rest)]
            fields[name] = " ".join(pieces).strip().strip(_QUOTES)
    return fields


def _group_by_field(lines: list[str]) -> list[list[str]]:
    """Returns each field's line, with the lines that hold more of a long value or a list."""
    groups: list[list[str]] = []
    margin = 0  # all of the fields may be indented
    is_in_example = False  # an agent's description has these, and they are seldom indented
    last_end = max((at for at, line in enumerate(lines) if "</example>" in line), default=0)
    for at, line in enumerate(lines):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not groups:
            margin = len(line) - len(line.lstrip())
        if groups and (is_in_example or line[margin : margin + 1] in " \t-<"):
            groups[-1].append(line)
        else:
            groups.append([line])
        for closes in re.findall(r"<(/?)example>", line):
            is_in_example = not closes and at < last_end
    return groups


def _without_comment(value: str) -> str:
    quoted = re.match(_QUOTED_VALUE, value)
    return quoted[0] if quoted else value.partition(" #")[0]
