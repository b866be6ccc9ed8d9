"""What every search for secrets yields, and how it looks around a place.

No span crosses a line. A search looks only so far from each place, so that its time is in
proportion to the text.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
from collections.abc import Iterable, Iterator
from typing import Final, Literal, NamedTuple

Certainty = Literal["hidden", "unsure", "sure"]
HIDDEN: Final = "hidden"  # only hidden
UNSURE: Final = "unsure"  # also put to the auditors
SURE: Final = "sure"  # enough to block a change
REACH = 200  # characters
_LONG_RUN = b"a" * 16
# Each letter, digit and sign of base64 becomes `a`, so that one plain search finds the long runs.
_AS_RUNS = bytes(
    ord("a") if chr(code).isascii() and (chr(code).isalnum() or chr(code) in "+/_-") else ord(" ")
    for code in range(256)
)


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty


def line_before(text: str, at: int) -> str:
    return text[max(0, at - REACH) : at].rpartition("\n")[2]


def line_after(text: str, at: int) -> str:
    return text[at : at + REACH].partition("\n")[0]


def long_runs(text: str) -> list[tuple[int, int]]:
    """Returns the span of each long word. Every token and every key has one."""
    runs = text.encode("ascii", "replace").translate(_AS_RUNS) + b" "
    spans = []
    start = runs.find(_LONG_RUN)
    while start >= 0:
        end = runs.find(b" ", start)
        spans.append((start, end))
        start = runs.find(_LONG_RUN, end)
    return spans


def places_of(words: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """Yields where each word stands. Plain searches are many times faster than one pattern."""
    for word in words:
        if word in text:
            at = text.find(word)
            while at >= 0:
                yield at, word
                at = text.find(word, at + len(word))
