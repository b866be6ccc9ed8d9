"""Makes text from users, code and models safe to show."""

from __future__ import annotations

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_NAME = 120
_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_ROUNDS_TO_TEN = 9.95


def printable(text: str) -> str:
    """Returns the text without terminal escapes or direction overrides. Breaks and tabs stay."""
    return _CONTROL.sub("", text)


def one_line(text: str, longest: int = 0) -> str:
    """Returns printable text on one line, cut to `longest` characters if that is given."""
    line = printable(" ".join(text.split()))
    return line[: longest - 1] + "…" if 0 < longest < len(line) else line


def shared_start(texts: list[str]) -> str:
    """Returns what all the texts start with, as the deprecated `os.path.commonprefix` does."""
    # What the first and the last in order share, all between them share too.
    first = min(texts, default="")
    last = max(texts, default="")
    for at, character in enumerate(first):
        if character != last[at]:
            return first[:at]
    return first


def counted(number: int, noun: str) -> str:
    """Returns such as "1 file" or "1,200 files"."""
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"


def some(names: Sequence[str], most: int = 5) -> str:
    """Returns the first few names for a sentence that must stay short, and counts the rest."""
    shown = ", ".join(one_line(name, _LONGEST_NAME) for name in names[:most])
    return f"{shown} {and_more(len(names) - most)}" if len(names) > most else shown


def capped(rows: Sequence[str], most: int, ending: str = "") -> list[str]:
    """Returns the first rows and, if any are left out, one more row that counts those."""
    if len(rows) <= most:
        return list(rows)
    return [*rows[:most], f"…{and_more(len(rows) - most)}{ending}"]


def and_more(left_out: int) -> str:
    return f"and {left_out:,} more"


def duration(seconds: float) -> str:
    """Returns the time in the unit that reads best."""
    if seconds < _ROUNDS_TO_TEN:
        return f"{seconds:.1f} s"
    if seconds < 1.5 * _MINUTE:
        return f"{seconds:.0f} s"
    if seconds < 1.5 * _HOUR:
        return f"{seconds / _MINUTE:.0f} min"
    if seconds < 2 * _DAY:
        return f"{seconds / _HOUR:.0f} h"
    return f"{seconds / _DAY:.0f} days"


def with_code_marked(lines: Sequence[str]) -> list[tuple[str, bool]]:
    """Returns each line of Markdown, and whether it belongs to a code block or a comment."""
    marked = []
    closing = ""
    for line in lines:
        fence = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line)
        was_open = bool(closing)
        if not was_open and fence:
            closing = rf"^\s*{fence[1]}+\s*$"
        elif not was_open and line.lstrip().startswith("<!--"):
            closing = "-->"
        marked.append((line, bool(closing)))
        if closing and (was_open or not fence) and re.search(closing, line):
            closing = ""
    return marked
