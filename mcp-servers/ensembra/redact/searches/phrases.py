"""Finds a password of several words without quotes, where prose and commands stand too."""

from __future__ import annotations

import re

from ensembra.redact import values
from ensembra.redact.names import Name, Telling
from ensembra.redact.searches.literals import BEYOND_LATIN, SAYS_PASSWORD

_REST_OF_A_WORD = r"(?:[\w!@#$%^&*+?~.,-]|'(?![\])},;]|\r?$)){0,40}"
_LATER_WORD = rf"(?:(?:\w|[!@%^*~]\w|\$\d){_REST_OF_A_WORD}|[&+-](?= \w)|[!?])"
PHRASE = rf"[^\W_]{_REST_OF_A_WORD}(?: {{1,2}}{_LATER_WORD}){{1,11}}"
_TAKES_A_PHRASE = r"(?i)(?:pass(?:word|wd|phrase)?|pwd?|secret|psk)$"
_SURELY_CODE = r",$| if .* else "
_LIKELY_CODE = r"^\S*[_$]| [+-] |^\S+ & \S+$| !\w"
# How a parameter's description, a message, a type or an expression begins, and how it goes on.
_OPENS_PROSE = (
    r"(?i)(?:if|whether|when|your|optional|required|used?|enter|set|see|same|not?|none|null|true"
    r"|false|str|string|text|bytes|bool|int|new|await|yield|try|typeof|lambda|case)\b|\S*[a-z]\.[a-z]"
)
_IN_PROSE = (
    r"(?i)\b(?:or|if|else|unless|then|as|must|should|will|be|that|which|to(?! the| my))\b"
    r"|\b(?:invalid|incorrect|missing|required|empty|here|wrong|too|your?)\b|[a-z]\.[a-z]"
)
# A passphrase has small words too, so they tell of a description only beside a technical one.
_ARTICLE = r"(?i)(?:an?|the|this)\b"
_JOINING = r"(?i)\b(?:for|to|of|from|with)\b"
_IN_A_SENTENCE = r"\b(?:it|is|are|was|has|can|not|only|this|for|by)\b"
_TECHNICAL = (
    r"(?i)\b(?:user|account|admin|server|database|db|client|proxy|host|value|string|field|file|name"
    r"|plain|raw|hash|(?:en|de)crypt|encod|connect|sign|log|char|shared|current|option|default"
    r"|config|request|api|http|valid|confirm|given|provided|env|word|typed|used|owner|caller|enter)"
)
# After `NAME=value`, a shell takes the next word for a program. Some programs are plain words too.
_COMMAND = (
    r"(?:exec|env|sudo|(?:ba|z)?sh|n[pv][mx]|pnpm|yarn|bun|deno|node|python[\d.]*|uvx?|poetry|pipenv"
    r"|pytest|tox|flask|uvicorn|gunicorn|celery|cargo|java|mvn|gradle|dotnet|ruby|rails|rake|php"
    r"|composer|docker\S*|podman|kubectl|helm|terraform|ansible\S*|git|psql|pg\S*|createdb|dropdb"
    r"|mysql\S*|mariadb|redis\S*|mongo\S*|sshpass|curl|aws|restic|borg|echo)(?: |$)"
    r"|(?:run|make|just|task|go|bundle|mix)(?:$| \S*[_.-]\w| (?:test|run|build|install|start|dev"
    r"|serve|server|migrate|deploy|exec|check|up|all|lint|setup|release|generate)\b)"
)
_SHORTEST_TOKEN = 16  # nobody makes a phrase of so long a random word
_FEWEST_IN_CODE = 3  # words; two may be a call without brackets
_MOST_IN_A_LABEL = 3  # words


def takes_a_phrase(name: Name) -> bool:
    return name.telling is Telling.MUCH and re.search(_TAKES_A_PHRASE, name.text) is not None


def is_secret_phrase(name: Name, phrase: str, sign: str, is_literal: bool = False) -> bool:
    """Returns whether the words after a name and its sign are the secret itself.

    `is_literal` says that no description and no label can stand in their place.
    """
    first, rest = phrase.split(maxsplit=1)
    if sign == "=" and (re.match(_COMMAND, rest) or values.is_generated(first, _SHORTEST_TOKEN)):
        return False
    if re.search(_SURELY_CODE, phrase):
        return False
    if is_literal:
        return True
    if _opens_prose(phrase) or (sign != "=" and re.search(_LIKELY_CODE, phrase)):
        return False
    if any(map(values.is_password_like, phrase.split())) and not values.is_stand_in(phrase):
        return True
    if re.search(SAYS_PASSWORD, phrase) and not re.match(r"(?:my|super|top|very) ", phrase):
        return False
    return (name.text.isupper() and sign == ": ") or _reads_as_chosen(phrase, sign)


def _opens_prose(phrase: str) -> bool:
    if re.match(_ARTICLE, phrase) and re.search(_TECHNICAL, phrase):
        return True
    return re.match(_OPENS_PROSE, phrase) is not None


def _reads_as_chosen(phrase: str, sign: str) -> bool:
    """Tells plain words that somebody chose from a sentence, a label or a translation."""
    if re.search(_IN_PROSE, phrase) or re.search(BEYOND_LATIN, phrase):
        return False
    if phrase.endswith((".", "?")):
        return False
    count = len(phrase.split())
    is_sentence = phrase == phrase.capitalize() and not re.search(r"\d", phrase)
    if (is_sentence or re.search(_JOINING, phrase)) and re.search(_TECHNICAL, phrase):
        return False
    if is_sentence and re.search(_IN_A_SENTENCE, phrase):
        return False
    if phrase.islower() and phrase.isascii():
        return count >= _FEWEST_IN_CODE or sign != " = "
    if is_sentence or not phrase.isascii():
        return count > _MOST_IN_A_LABEL
    return count >= _FEWEST_IN_CODE or re.search(r"\d", phrase) is not None
