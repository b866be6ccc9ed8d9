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


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty


def line_before(text: str, at: int) -> str:
    return text[max(0, at - REACH) : at].rpartition("\n")[2]


def line_after(text: str, at: int) -> str:
    return text[at : at + REACH].partition("\n")[0]


def places_of(words: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """Yields where each word stands. Plain searches are many times faster than one pattern."""
    for word in words:
        if word in text:
            at = text.find(word)
            while at >= 0:
                yield at, word
                at = text.find(word, at + len(word))
