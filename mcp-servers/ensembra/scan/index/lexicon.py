"""Gives each distinct word one character, so that a file becomes a short string: its `code`.

Counting a word is then `str.count` and finding a phrase is `in`. Both run at the speed of C, and a file's
code depends on no other file, so one edit costs one file's work.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from itertools import chain, repeat

from ensembra.scan.index.words import split, unfold, whole, words

# Past a million words, some share a letter: a little noise in the ranking, and no failure.
_LETTERS = range(ord(" "), sys.maxunicode)
_LINE = "\x01"
_WORD_BYTES = bytes(
    byte if byte > 127 or byte == 95 or chr(byte).isalnum() else 32 for byte in range(256)
)
_WORDS_AND_LINES = _WORD_BYTES[:10] + b"\n" + _WORD_BYTES[11:]


class Lexicon(defaultdict[str, str]):
    """By word. Looking a word up with brackets learns it."""

    def __init__(self, known: list[str]) -> None:
        letters = map(chr, chain.from_iterable(repeat(_LETTERS)))
        super().__init__(letters.__next__, zip(known, letters))

    @staticmethod
    def unused() -> list[str]:
        """The characters before the first letter, with which a table for `str.translate` begins."""
        return [*map(chr, range(_LETTERS.start))]

    def code(self, text: str) -> str:
        """Words that the project does not have are left out."""
        return "".join([self.get(word, "") for word in words(text)])

    def letter(self, name: str) -> str:
        """Empty if the project has no such word."""
        word = whole(name)
        return self.get(word, "") if word in split(name) else ""


class Encoder(dict[str, str]):
    """Splits each distinct token once, and teaches its words to the lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__({_LINE: "\n"})
        self._learn = lexicon.__getitem__

    def __missing__(self, token: str) -> str:
        if token.isascii():
            own, parts = unfold(token)
            code = own and self._learn(own)
            if parts:
                code += "".join(map(self.__getitem__, parts))
        else:
            code = "".join(map(self._learn, split(token)))
        self[token] = code
        return code

    def in_order(self, data: bytes) -> str:
        """Line for line."""
        text = data.translate(_WORDS_AND_LINES).decode("utf-8", "replace")
        return "".join(map(self.__getitem__, text.replace("\n", f" {_LINE} ").split()))

    def distinct(self, data: bytes) -> str:
        """Each token once. Tests and documents are the bulk of a project, and this is all that is asked of them."""
        return "".join(
            map(
                self.__getitem__,
                set(data.translate(_WORD_BYTES).decode("utf-8", "replace").split()),
            )
        )
