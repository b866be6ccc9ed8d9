"""Splits prose and identifiers into comparable words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

_STOP = (
    "a about above after again also am an and any are as at be because been being below both but by can could did do "
    "does doesn doing don each for from had has have having he her here him his how however i if in into is isn it "
    "its just may me might more most my no nor not now of on once only or other our please she should so some such "
    "than thanks that the their them then there these they this those through to too us very was we were what when "
    "which while who why will with would you your self def"
)
_STOP_WORDS = frozenset(_STOP.split())
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# From Thai on, scripts join words, or words and particles, with no space.
_JOINING = "\u0e00"
_ENDINGS = {
    "d": (("ied", "y"), ("ed", "")),
    "e": (("e", ""),),
    "g": (("ing", ""),),
    "n": (("tion", "t"),),
    "r": (("er", ""), ("or", "")),
    "s": (
        ("tions", "t"),
        ("ings", ""),
        ("ies", "y"),
        ("ers", ""),
        ("ors", ""),
        ("es", ""),
        ("us", "us"),
        ("s", ""),
    ),
    "y": (("ly", ""),),
}
_LONGEST = 100  # anything longer is data, such as a hash


def stem(word: str) -> str:
    """`parser`, `parsing` and `parses` all become `pars`."""
    for ending, kept in _ENDINGS.get(word[-1:], ()):
        if word.endswith(ending) and len(word) - len(ending) >= (
            4 if ending[:2] in ("er", "or", "ly") else 3
        ):
            word = word[: -len(ending)] + kept
            break
    if word.endswith("izat"):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def whole(identifier: str) -> str:
    """One word for a whole name, the same for `get_user` and `getUser`."""
    return stem(identifier.replace("_", "").replace("$", "").casefold())


def unfold(token: str) -> tuple[str, Sequence[str]]:
    """The word that an ASCII token is, if any, and the shorter tokens in it."""
    if len(token) > _LONGEST or token[:1].isdigit():
        return token if 3 <= len(token) <= 4 else "", ()  # a status or a port
    parts = token.strip("_").split("_") if "_" in token else _PARTS.findall(token)
    if len(parts) > 1:
        return whole(token), parts
    if "_" in token:
        return "", parts
    word = "".join(parts).lower()
    return stem(word) if len(word) > 1 and word not in _STOP_WORDS else "", ()


def split(token: str) -> list[str]:
    """The words of one token: `getUser` gives the whole name, then `get` and `user`."""
    if not token.isascii():
        return _foreign(token)
    own, parts = unfold(token)
    return [own] * bool(own) + [word for part in parts for word in split(part)]


def _foreign(token: str) -> list[str]:
    found = []
    for run in re.findall(r"\w+", token):
        for joining, letters in groupby(run, _JOINING.__le__):
            text = "".join(letters)
            if joining:  # pairs of letters stand for words
                found += [text[at : at + 2] for at in range(max(1, len(text) - 1))]
            elif text.isascii():
                found += split(text)
            else:
                found += dict.fromkeys([whole(text), *map(whole, filter(None, text.split("_")))])
    return found


def words(text: str) -> list[str]:
    return [word for token in re.findall(r"\w+", text) for word in split(token)]
