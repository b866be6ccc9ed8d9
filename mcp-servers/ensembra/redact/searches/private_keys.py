"""Finds the lines of private keys, also where only a part of one is shown."""

import re
from collections.abc import Iterator

from ensembra.redact.found import HIDDEN, SURE, Found, compiled, line_before

_BASE64 = r"[A-Za-z0-9+/=]"
_KEY_MARKER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# What lies between the lines of a key: breaks real or escaped, quotes, comment and diff marks,
# line numbers, headers.
_GAP = (
    r"(?:\\[nr]|\d{1,9}\||[\s\"'`,#*>\\-]|(?<![A-Za-z0-9/])\+|// "
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}(?=[\n\\])){0,200}"
)
_KEY_LINE = (
    r"\n[-+ ]?(?: {0,9}\d{1,9}\| ?)?[-+]?[ \t]{0,40}[\"']?"  # diff marks, a line number, a quote
    rf"({_BASE64}{{64,76}})(?=(?:\\n)?[\"',+ \r]{{0,5}}\n)"
)
_FULL_KEY_LINE = 40  # a run of this many characters is no word
_SHORTEST_INNER_LINE = 16  # only the last line of a key is shorter


def private_keys(text: str, runs: list[tuple[int, int]]) -> Iterator[Found]:
    """Yields the lines of keys but not their markers, so code that handles those stays readable."""
    if len(text) <= _FULL_KEY_LINE:
        return
    if "PRIVATE KEY" in text:
        for marker in re.finditer(_KEY_MARKER, text):
            for number, (start, end) in enumerate(_key_lines(text, marker.end())):
                is_whole = number == 0 and end - start >= _FULL_KEY_LINE
                yield Found(start, end, "private key", SURE if is_whole else HIDDEN)
    full_runs = [start for start, end in runs if end - start >= _FULL_KEY_LINE]
    if not full_runs:
        return
    # A hunk or an excerpt can begin below the marker, and then only the width of the lines gives
    # a key away.
    covered = 0
    padded = f"\n{text}\n"
    for at in full_runs:
        match = compiled(_KEY_LINE).match(padded, at - len(line_before(text, at)))
        if not match:
            continue
        line_start = match.start(1) - 1  # in the text without the added line break
        if line_start >= covered and _looks_encoded(match[1]):
            for start, end in _key_lines(text, line_start):
                yield Found(start, end, "private key", HIDDEN)
                covered = end


def _looks_encoded(line: str) -> bool:
    """Returns False for a hash, which has one case, and for a name, which has only letters."""
    return line not in (line.lower(), line.upper()) and not line.isalpha()


def _key_lines(text: str, at: int) -> Iterator[tuple[int, int]]:
    """Yields the span of each line of the key whose body begins at `at`."""
    next_line = compiled(f"{_GAP}({_BASE64}+)")
    closing = compiled(rf"{_GAP}(?:(?<=-)END |=|…|\Z)")
    is_first = True
    while match := next_line.match(text, at):
        line = match[1]
        at = match.end()
        if line == "END" or (is_first and _is_word(line)):
            return
        if len(line) < _SHORTEST_INNER_LINE and not closing.match(text, at):
            return
        is_first = False
        yield match.span(1)


def _is_word(run: str) -> bool:
    """Returns whether what follows a marker is prose or code. Most keys begin with MII."""
    return run.isalpha() and len(run) < _FULL_KEY_LINE and not run.startswith("MII")
