"""Finds a finding's quote in the code, or reports that it is not there."""

from __future__ import annotations


def line_of(quote: str, text: str, near: int) -> int | None:
    """The line nearest to `near` on which the quote starts, ignoring white space."""
    wanted = "".join(quote.split())
    lines = ["".join(line.split()) for line in text.split("\n")]
    span = quote.count("\n") + 1
    hits = [n + 1 for n, line in enumerate(lines) if -1 < "".join(lines[n : n + span]).find(wanted) < len(line)]
    return min(hits, key=lambda line: abs(line - near)) if wanted and hits else None
