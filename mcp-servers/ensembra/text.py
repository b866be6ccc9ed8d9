"""Makes text from users, code and models safe to show."""

from __future__ import annotations

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without terminal escapes or direction overrides. Line breaks and tabs stay."""
    return _CONTROL.sub("", text)


def one_line(text: str, longest: int = 0) -> str:
    line = printable(" ".join(text.split()))
    return line[: longest - 1] + "…" if 0 < longest < len(line) else line


def shared_start(texts: list[str]) -> str:
    """`os.path.commonprefix` does this, and is deprecated."""
    first, last = min(texts, default=""), max(texts, default="")
    return first[: next((at for at, (a, b) in enumerate(zip(first, last)) if a != b), len(first))]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """Returns the first few names for a sentence that must stay short, and counts the rest."""
    shown = ", ".join(one_line(name, 120) for name in names[:most])
    return f"{shown} {and_more(len(names) - most)}" if len(names) > most else shown


def capped(rows: Sequence[str], most: int, ending: str = "") -> list[str]:
    """Returns the first rows and, if any are left out, one more row that counts those."""
    if len(rows) <= most:
        return list(rows)
    return [*rows[:most], f"…{and_more(len(rows) - most)}{ending}"]


def and_more(left_out: int) -> str:
    return f"and {left_out:,} more"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    for unit, size, most in (("min", 60, 90), ("h", 3600, 48)):
        if seconds < size * most:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86400:.0f} days"
