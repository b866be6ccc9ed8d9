"""Splits prose and identifiers into comparable words."""

from __future__ import annotations

import re

_STOP = (
    "a about above after again also am an and any are as at be because been being below both but by can could did do "
    "does doesn doing don each for from had has have having he her here him his how however i if in into is isn it "
    "its just may me might more most my no nor not now of on once only or other our please she should so some such "
    "than thanks that the their them then there these they this those through to too us very was we were what when "
    "which while who why will with would you your self def"
)
STOP = frozenset(_STOP.split())
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SCRIPTS = re.compile(r"[A-Za-z0-9_]+(?![^\W\u0e00-\U0010ffff])|[^\W\u0e00-\U0010ffff]+|([^\W\x00-\u0dff]+)")
_ENDINGS = (
    ("ization", "iz"),
    ("ations", "at"),
    ("ation", "at"),
    ("tions", "t"),
    ("tion", "t"),
    ("ings", ""),
    ("ing", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("ers", ""),
    ("er", ""),
    ("ors", ""),
    ("or", ""),
    ("ed", ""),
    ("es", ""),
    ("ly", ""),
    ("ss", "ss"),
    ("us", "us"),
    ("s", ""),
    ("e", ""),
)
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)
_LONGEST = 64  # anything longer is data, such as a hash


def stem(word: str) -> str:
    """`parser`, `parsing` and `parses` all become `pars`."""
    if word.endswith(_ANY_ENDING):
        for ending, kept in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= (4 if ending[:2] in ("er", "or", "ly") else 3):
                word = word[: -len(ending)] + kept
                break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def whole(identifier: str) -> str:
    """One word for a whole name, the same for `get_user` and `getUser`."""
    return stem(identifier.replace("_", "").replace("$", "").casefold())


def split(token: str) -> list[str]:
    """The words of one token: `getUser` gives the whole name, then `get` and `user`."""
    if not token.isascii():
        return [word for match in _SCRIPTS.finditer(token) for word in _foreign(match)]
    if len(token) > _LONGEST or token[:1].isdigit():
        return [token] if 3 <= len(token) <= 5 else []
    parts = _PARTS.findall(token)
    found = [stem(part) for part in map(str.lower, parts) if len(part) > 1 and part not in STOP]
    return [whole(token), *found] if len(parts) > 1 else found


def _foreign(match: re.Match[str]) -> list[str]:
    text = match[0]
    if match[1]:  # these scripts join words, or words and particles, so pairs of letters stand for words
        return [text[at : at + 2] for at in range(max(1, len(text) - 1))]
    if text.isascii():
        return split(text)
    return list(dict.fromkeys([whole(text), *map(whole, filter(None, text.split("_")))]))


def words(text: str) -> list[str]:
    return [word for token in re.findall(r"\w+", text) for word in split(token)]
