"""Reads one JSON value as models write it, with the slips that can be read in only one way.

Those are a raw line break or a stray backslash in a string, a comma too many or one missing at the
end of a line, a comment, and the quotes, names and constants of Python or JavaScript. Nothing that
was left open is ever closed.
"""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ensembra.json_schema import Json

_TOKEN = (
    r"(?s)(?P<gap>(?:\s|//[^\n]*|/\*.*?\*/)*)"
    r"""(?P<token>"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|“[^”]*”"""
    r"|[{}\[\]:,]|[\w.+-]+)?"
)
_ESCAPE_OR_QUOTE = r"""(?s)\\(?:u[0-9a-fA-F]{4}|.)|\""""
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_OPENING = ("{", "[")
_CLOSING = ("}", "]")


class Reading(NamedTuple):
    value: object  # None if there is a fault
    end: int  # where the value ends, or where reading had to stop
    fault: str = ""
    is_open: bool = False  # whether the text ran out first


def read_at(text: str, start: int) -> Reading:
    """Returns the object or array that opens at `start`."""
    tokens: list[str] = []
    depth = 0
    end = start
    for match in re.compile(_TOKEN).finditer(text, start):
        token = match["token"]
        end = match.end()
        if token is None:
            break
        _append(tokens, token, on_new_line="\n" in match["gap"])
        if token in _OPENING:
            depth += 1
        elif token in _CLOSING:
            depth -= 1
        if depth == 0:
            return _parsed(tokens, end)
    if end == len(text) or text[end] == '"':
        return Reading(None, end, "it ends before its last bracket", is_open=True)
    return Reading(None, end, f"{text[end : end + 20]!r} cannot stand outside a string")


def _append(tokens: list[str], token: str, on_new_line: bool) -> None:
    """Adds the token in JSON's own spelling, and mends what stands just before it."""
    last = tokens[-1] if tokens else "["
    if token in _CLOSING:
        if last == ",":
            tokens.pop()
    elif token == ":":
        if last.isidentifier():
            tokens[-1] = json.dumps(last)
    elif token != "," and on_new_line and last not in (*_OPENING, ",", ":"):
        tokens.append(",")
    if token[0] in "\"'“":
        token = '"' + re.sub(_ESCAPE_OR_QUOTE, _escaped, token[1:-1]) + '"'
    tokens.append(_CONSTANTS.get(token, token))


def _escaped(match: re.Match[str]) -> str:
    found = match[0]
    if found == '"':
        return '\\"'
    if found == "\\'":
        return "'"
    if found[2:] or found[1] in '"\\/bfnrt':
        return found
    return "\\" + found  # as in a pattern's \d, where the backslash itself is meant


def _parsed(tokens: list[str], end: int) -> Reading:
    try:
        value = json.loads(" ".join(tokens), strict=False, object_pairs_hook=_without_clashes)
    except json.JSONDecodeError as error:
        return Reading(None, end, f"{error.msg} before {error.doc[error.pos : error.pos + 20]!r}")
    except (ValueError, RecursionError) as error:
        return Reading(None, end, str(error))
    return Reading(value, end)


def _without_clashes(pairs: list[tuple[str, object]]) -> Json:
    fields: Json = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise ValueError(f"{name!r} is given twice, with different values")
    return fields
