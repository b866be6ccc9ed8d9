"""Splits prose and identifiers into comparable words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

_TOO_COMMON = (
    "a about above after again also am an and any are as at be because been being below both but "
    "by can could did do does doesn doing don each for from had has have having he her here him "
    "his how however i if in into is isn it its just may me might more most my no nor not now of "
    "on once only or other our please she should so some such than thanks that the their them "
    "then there these they this those through to too us very was we were what when which while "
    "who why will with would you your self def"
)
_STOP_WORDS = frozenset(_TOO_COMMON.split())
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# From Thai on, scripts join words, or words and particles, with no space.
_FIRST_UNSPACED = "\u0e00"

_SHORTEST_STEM = 3
_LONGER_STEM = 4  # before an ending that many short words have by chance: `order`, `apply`
# By a word's last character: an ending, what replaces it, and how much must stand before it.
_ENDINGS = {
    "d": (("ied", "y", _SHORTEST_STEM), ("ed", "", _SHORTEST_STEM)),
    "e": (("e", "", _SHORTEST_STEM),),
    "g": (("ing", "", _SHORTEST_STEM),),
    "n": (("tion", "t", _SHORTEST_STEM),),
    "r": (("er", "", _LONGER_STEM), ("or", "", _LONGER_STEM)),
    "s": (
        ("tions", "t", _SHORTEST_STEM),
        ("ings", "", _SHORTEST_STEM),
        ("ies", "y", _SHORTEST_STEM),
        ("ers", "", _LONGER_STEM),
        ("ors", "", _LONGER_STEM),
        ("es", "", _SHORTEST_STEM),
        ("us", "us", _SHORTEST_STEM),
        ("s", "", _SHORTEST_STEM),
    ),
    "y": (("ly", "", _LONGER_STEM),),
}
_LONGEST_TOKEN = 100  # anything longer is data, such as a hash
_TELLING_NUMBER_LENGTHS = (3, 4)  # a status or a port


def stem(word: str) -> str:
    """Returns the word without its ending: `parser`, `parsing` and `parses` all become `pars`."""
    for ending, replacement, shortest in _ENDINGS.get(word[-1:], ()):
        if word.endswith(ending) and len(word) - len(ending) >= shortest:
            word = word[: -len(ending)] + replacement
            break
    if word.endswith("izat"):  # so `serialization` meets `serialize`
        return word[:-2]
    if len(word) > _SHORTEST_STEM and word[-1] == word[-2]:  # so `running` meets `run`
        return word[:-1]
    return word


def whole(identifier: str) -> str:
    """Returns one word for a whole name, the same for `get_user` and `getUser`."""
    return stem(identifier.replace("_", "").replace("$", "").casefold())


def unfold(token: str) -> tuple[str, Sequence[str]]:
    """Returns the word that an ASCII token is, or else "", and the shorter tokens in it."""
    if len(token) > _LONGEST_TOKEN or token[:1].isdigit():
        return (token if len(token) in _TELLING_NUMBER_LENGTHS else ""), ()
    parts = token.strip("_").split("_") if "_" in token else _PARTS.findall(token)
    if len(parts) > 1:
        return whole(token), parts
    if "_" in token:
        return "", parts
    word = "".join(parts).lower()
    if len(word) > 1 and word not in _STOP_WORDS:
        return stem(word), ()
    return "", ()


def split(token: str) -> list[str]:
    """Returns the words of one token: `getUser` gives the whole name, then `get` and `user`."""
    if not token.isascii():
        return _split_other_scripts(token)
    own, parts = unfold(token)
    found = [own] if own else []
    for part in parts:
        found += split(part)
    return found


def _split_other_scripts(token: str) -> list[str]:
    found = []
    for run in re.findall(r"\w+", token):
        # The key is `character >= _FIRST_UNSPACED`, without a Python call for each character.
        for is_unspaced, characters in groupby(run, _FIRST_UNSPACED.__le__):
            text = "".join(characters)
            if is_unspaced:  # pairs of characters stand for words
                found += [text[at : at + 2] for at in range(max(1, len(text) - 1))]
            elif text.isascii():
                found += split(text)
            else:
                parts = [whole(part) for part in text.split("_") if part]
                found += dict.fromkeys([whole(text), *parts])
    return found


def words(text: str) -> list[str]:
    return [word for token in re.findall(r"\w+", text) for word in split(token)]
