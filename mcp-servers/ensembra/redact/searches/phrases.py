"""Finds a password of several words without quotes, where prose and commands stand too."""

from __future__ import annotations

import re

from ensembra.redact import values
from ensembra.redact.names import Name, Telling
from ensembra.redact.searches.literals import repeats_a_name

_WORD = r"[^\W_](?:[^\W_]|[!@#%^&*+?'.,-]){0,40}"
PHRASE = rf"{_WORD}(?: {{1,2}}{_WORD}){{1,11}}"
_TAKES_A_PHRASE = r"(?i)(?:pass(?:word|wd|phrase)?|pwd?|secret|psk)$"
# How a parameter's description, a message, a type or an expression begins or goes on.
_PROSE_OR_CODE = (
    r"(?i)^(?:an?|the|if|whether|when|this|your|optional|required|used?|enter|set|see|same|not?"
    r"|none|null|true|false|str|string|text|bytes|bool|int|new|await|yield|try|typeof|lambda|case)\b"
    r"|\b(?:or|if|else|unless|then|as|for|to|of|from|with|must|should|will|be|that|which)\b"
    r"|\b(?:invalid|incorrect|missing|required|empty|here)\b|[a-z]\.[a-z]|,$"
)
# After `NAME=value`, a shell takes the next word for a program.
_PROGRAM = (
    r"(?:run|exec|env|sudo|make|just|task|(?:ba|z)?sh|n[pv][mx]|pnpm|yarn|bun|deno|node|python[\d.]*"
    r"|uvx?|poetry|pipenv|pytest|tox|flask|uvicorn|gunicorn|celery|go|cargo|java|mvn|gradle|dotnet"
    r"|ruby|bundle|rails|rake|php|composer|mix|docker.*|podman|kubectl|helm|terraform|ansible.*|git"
    r"|psql|pg.*|createdb|dropdb|mysql.*|mariadb|redis.*|mongo.*|sshpass|curl|aws|restic|borg|echo)"
)
_SHORTEST_TOKEN = 16  # nobody makes a phrase of so long a random word
_FEWEST_IN_CODE = 3  # words; two may be a call without brackets


def is_secret_phrase(name: Name, phrase: str, sign: str) -> bool:
    """Returns whether the words after a name and its sign are the secret itself."""
    if name.telling is not Telling.MUCH or not re.search(_TAKES_A_PHRASE, name.text):
        return False
    words = phrase.split()
    is_token = values.is_generated(words[0], _SHORTEST_TOKEN)
    if sign == "=" and (re.fullmatch(_PROGRAM, words[1]) or is_token):
        return False
    if any(map(values.is_password_like, words)) and not values.is_stand_in(phrase):
        return not re.search(_PROSE_OR_CODE, words[0])
    is_variable = name.text.isupper() and sign in ("=", ": ")
    if repeats_a_name(phrase) or re.search(_PROSE_OR_CODE, words[0] if is_variable else phrase):
        return False
    if is_variable:
        return True
    if not phrase.isascii() or phrase.endswith("."):  # a translation, or a sentence
        return False
    is_long = len(words) >= _FEWEST_IN_CODE
    if phrase.islower():
        return is_long or sign != " = "
    is_label = not is_long or phrase == phrase.capitalize()
    return not is_label or re.search(r"\d", phrase) is not None
