"""Gives each distinct word one character, so that a file can be encoded as a short string.

Suppose that a new lexicon hands out A, B, C and so on, and meets this file:

    def get_user(users):        `get_user` is three words: getus (the whole name), get and user
        return users            `users` is the word user, and `def` is too common to count

It learns getus=A, get=B, user=C and return=D, and the file is encoded as "ABCC\\nDC". The request
"get the users" is encoded as "BC". So the file has `user` three times, `encoded.count("C")`, and
has the request's two words side by side, `"BC" in encoded`.

Both questions are answered at the speed of C. A word keeps its character, and a file's encoding
depends on no other file, so one edit costs one file's work.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from itertools import chain, repeat

from ensembra.scan.index.words import split, unfold, whole, words

# Past a million words, some share a character: a little noise in the ranking, and no failure.
_CODE_POINTS = range(ord(" "), sys.maxunicode)
_LINE_TOKEN = "\x01"  # stands for a line break, which `split` would drop
# Tables for `bytes.translate`, which turn what cannot be part of a token into a space.
_KEEP_TOKENS = bytes(
    byte if byte > 127 or chr(byte) == "_" or chr(byte).isalnum() else ord(" ")
    for byte in range(256)
)
_KEEP_TOKENS_AND_LINES = _KEEP_TOKENS[: ord("\n")] + b"\n" + _KEEP_TOKENS[ord("\n") + 1 :]


class Lexicon(defaultdict[str, str]):
    """Each word's character. Looking a word up with brackets learns it; `get` and `in` do not."""

    def __init__(self, known: list[str]) -> None:
        characters = map(chr, chain.from_iterable(repeat(_CODE_POINTS)))
        super().__init__(characters.__next__, zip(known, characters))

    @staticmethod
    def reserved_characters() -> list[str]:
        """Returns the characters that come before the first word's, such as the line break."""
        return [chr(point) for point in range(_CODE_POINTS.start)]

    def encode(self, text: str) -> str:
        """Returns the text encoded, without the words that the project does not have."""
        return "".join([self.get(word, "") for word in words(text)])

    def character_of(self, name: str) -> str:
        """Returns the character of a whole name, or "" if the project has no such word."""
        word = whole(name)
        return self.get(word, "") if word in split(name) else ""


class Encoder(dict[str, str]):
    """Encodes files and teaches their words to a lexicon. It holds each token's encoding.

    A first scan spends most of its time here. That is why this is a dict: `map` looks tokens up
    without leaving C, and only a token that is new runs any Python.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__({_LINE_TOKEN: "\n"})
        self._learn = lexicon.__getitem__

    def __missing__(self, token: str) -> str:
        if token.isascii():
            own, parts = unfold(token)
            encoded = self._learn(own) if own else ""
            if parts:
                encoded += "".join(map(self.__getitem__, parts))
        else:
            encoded = "".join(map(self._learn, split(token)))
        self[token] = encoded
        return encoded

    def encode_lines(self, data: bytes) -> str:
        """Returns the data encoded line for line, with its words in their order."""
        text = data.translate(_KEEP_TOKENS_AND_LINES).decode("utf-8", "replace")
        tokens = text.replace("\n", f" {_LINE_TOKEN} ").split()
        return "".join(map(self.__getitem__, tokens))

    def encode_distinct(self, data: bytes) -> str:
        """Returns the data encoded with each token once, in no order.

        Tests and documents are the bulk of a project, and this is all that is asked of them.
        """
        tokens = set(data.translate(_KEEP_TOKENS).decode("utf-8", "replace").split())
        return "".join(map(self.__getitem__, tokens))
