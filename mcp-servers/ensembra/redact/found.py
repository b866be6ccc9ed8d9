"""What every search for secrets yields, and how it looks around a place.

No span crosses a line. A search looks only so far from each place, so that its time is in
proportion to the text.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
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
_ONLY_LETTERS = bytes(code if ord("a") <= code <= ord("z") else ord(" ") for code in range(256))
_SHORT_TEXT = 500  # characters

# `re` looks in its own store so slowly that it shows in the searches that run for every name.
compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty


class Lowered:
    """A text in lower case, in which a hundred words are looked for and few are found.

    Code repeats itself, so its vocabulary tells in a tenth of the time that a word is missing.
    """

    def __init__(self, text: str) -> None:
        self.text = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
        self._vocabulary = self.text
        if len(text) > _SHORT_TEXT:
            self._vocabulary = " ".join(set(_runs_of_letters(self.text)))

    def has(self, letters: str) -> bool:
        return letters in self._vocabulary

    def places_of(self, words: tuple[str, ...]) -> list[tuple[int, str]]:
        """Returns where each word stands, in the order of the text."""
        vocabulary = self._vocabulary
        likely = [word for word, letters in _with_letters(words) if letters in vocabulary]
        return sorted(places_of(likely, self.text)) if likely else []


def _runs_of_letters(lower: str) -> list[str]:
    return lower.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()


@cache
def _with_letters(words: tuple[str, ...]) -> list[tuple[str, str]]:
    """Returns each word with its longest run of letters, which a vocabulary would have."""
    return [(word, max(_runs_of_letters(word), key=len, default="")) for word in words]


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
        at = text.find(word)
        while at >= 0:
            yield at, word
            at = text.find(word, at + len(word))
