"""Finds the setting that some words mean.

A phrase counts only when every word of it fits one setting. Words are compared by their stems,
which leave out case, plurals and filler.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.errors import EnsembraError, nearest
from ensembra.features.config import value_text
from ensembra.features.config.value_text import Change, Value
from ensembra.store.config import validate
from ensembra.store.config.declarations import Setting, topic_of
from ensembra.text import some

Known = dict[str, Setting]  # by key

_MOST_WORDS = 16  # that are read, since every run of them is tried against every setting
_MOST_FITTING_SHOWN = 6
_MOST_NEAREST = 3
_LEAST_LIKENESS = 0.75  # at which a word is taken for a misspelling of another
# How near a setting is to some words:
_PER_STEM_IN_NAME = 3
_PER_STEM_IN_HELP = 1
_ROLE_NOT_NAMED = -4

_AFTER_FIRST_WORD = r"\s*=\s*|:?\s+(?:to\s+)?|$"
_FILLER = (
    r"a|an|the|my|to|for|at|in|of|as|per|with|is|be|set|use|turn|switch|make|change|please|mode|="
)
_SYNONYMS = {  # from stem to stem
    "daily": "day",
    "limit": "budget",
    "threshold": "gate",
    "consensus": "gate",
    "dep": "dependencie",
}
_IMPLIED_STEMS = {"performer", "report"}  # nobody says these in naming a setting


class Unclear(EnsembraError):
    """The words fit no setting, or several. `keys` are the nearest."""

    def __init__(self, text: str, keys: list[str]) -> None:
        super().__init__("unclear-setting", text)
        self.keys = keys


class _Split(NamedTuple):
    """One way to divide a phrase into a value and a setting's name."""

    value: str  # one run of its words
    name: set[str]  # the stems of the others
    value_is_last_word: bool


def keys_named(text: str, known: Known) -> list[str]:
    """Returns the key that the text spells, or else the keys of the group or topic it names."""
    spelled = _key_spelled(text, known)
    if spelled:
        return [spelled]
    prefix = f"{_dotted(text)}."
    in_group = [key for key in known if _dotted(key).startswith(prefix)]
    if in_group:
        return in_group
    stems = _stems(text)
    fitting = [key for key in known if stems <= _vocabulary(key)]
    if not (stems and fitting):
        raise _refusal(text, known)
    return fitting


def change_meant(text: str, known: Known) -> Change:
    """Returns the key and the value in `key value`, `key=value` or a plain phrase."""
    first_word, rest = re.split(_AFTER_FIRST_WORD, text.strip(), maxsplit=1)
    key = _key_spelled(first_word, known)
    starts_with_dotted_key = key is not None and "." in first_word
    if not starts_with_dotted_key:
        readings = dict(_readings(text, known))
        if readings:
            return _plainest(readings)
    if key and rest:
        return Change(key, value_text.parse(key, known[key], rest))
    keys = keys_named(text, known)
    raise Unclear(f"No value was given for {some(keys, _MOST_FITTING_SHOWN)}.", keys)


def _stems(text: str) -> set[str]:
    stems = set()
    for word in re.split(r"[\s._:-]+", re.sub("['’]", "", text.lower())):
        if word and not re.fullmatch(_FILLER, word):
            stem = word.removesuffix("s")
            stems.add(_SYNONYMS.get(stem, stem))
    return stems


def _vocabulary(key: str) -> set[str]:
    """Returns the stems by which a setting may be named."""
    return _stems(f"{key} {topic_of(key).topic}")


def _role_stems(key: str) -> set[str]:
    return _stems(validate.role_of(key) or "")


def _dotted(text: str) -> str:
    return re.sub(r"[\s._-]+", ".", text.strip().lower()).removeprefix("performers.")


def _key_spelled(text: str, known: Known) -> str | None:
    """Returns the key, given in any case, with any separators, and with `performers` or not."""
    wanted = _dotted(text)
    return next((key for key in known if _dotted(key) == wanted), None)


def _plainest(readings: dict[str, Value | None]) -> Change:
    """Returns the reading whose key is a part of every other one's, or raises `Unclear`.

    `day tokens` fits `day.claude_tokens` too, which says more than was said.
    """
    for key, value in readings.items():
        if all(_stems(key) < _stems(other) for other in readings if other != key):
            return Change(key, value)
    keys = list(readings)
    shown = ", ".join(keys[:_MOST_FITTING_SHOWN])
    raise Unclear(f"That fits several settings: {shown}. Name one.", keys)


def _readings(text: str, known: Known) -> Iterator[Change]:
    """Yields each change that the phrase could mean."""
    vocabularies = {key: _vocabulary(key) for key in known}
    for split in _splits(text):
        for key, setting in known.items():
            if not (split.name <= vocabularies[key] and _says_enough(split, key, setting)):
                continue
            try:
                value = value_text.parse(key, setting, split.value)
            except EnsembraError:
                continue
            if _is_among_choices(value, setting):
                yield Change(key, value)


def _splits(text: str) -> Iterator[_Split]:
    """Yields each run of words as the value, with the other words as the name."""
    words = re.sub(r"(?<=\S)=", " ", text).rstrip(".!").split()
    if len(words) > _MOST_WORDS:
        return
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            name = _stems(" ".join(words[:start] + words[end:]))
            if name or words[0].lower() == "use":  # `use local` needs no name
                value = " ".join(words[start:end])
                yield _Split(value, name, value_is_last_word=start == len(words) - 1)


def _says_enough(split: _Split, key: str, setting: Setting) -> bool:
    """Says whether words that all fit a setting are also enough to change it."""
    if not _role_stems(key) <= split.name or not _stems(split.value):
        return False
    if isinstance(setting.default, str) and not setting.choices:
        # Any word would do as a value, so be strict.
        return split.value_is_last_word and _stems(key) - _IMPLIED_STEMS <= split.name
    if isinstance(setting.default, bool):
        # Its group or its topic is not enough: `claude off` is not about `claude.ask_first`.
        subject = key.removesuffix(".enabled").rpartition(".")[2]
        return bool(_stems(subject) & split.name) and not split.value.isdigit()
    if isinstance(setting.default, int):
        return bool(split.name) and split.value[0].isdigit()
    return True


def _is_among_choices(value: Value | None, setting: Setting) -> bool:
    if value is None or not setting.choices:
        return True
    items = value if isinstance(value, list) else [value]
    return all(item in setting.choices for item in items)


def _refusal(text: str, known: Known) -> EnsembraError:
    """Returns the error for words that name no setting.

    It repeats at most a dotted name: the other words could be anything, such as an API key.
    """
    if validate.names_a_secret(text):
        return EnsembraError("secret-in-settings", validate.WHERE_KEYS_GO)
    keys = _nearest_keys(text, known)
    first_word = re.split(r"[\s=]", text.strip())[0]
    if "." in first_word.strip(".") and not _key_spelled(first_word, known):
        return Unclear(str(validate.unknown(first_word, known)), keys)
    hint = f"The nearest settings: {', '.join(keys)}." if keys else "`list` shows the settings."
    return Unclear(f"That does not name one setting and its value. {hint}", keys)


def _nearest_keys(text: str, known: Known) -> list[str]:
    every_stem = {stem for key in known for stem in _vocabulary(key)}
    as_typed = sorted(_stems(text))[:_MOST_WORDS]
    stems = {nearest(stem, every_stem, _LEAST_LIKENESS) or stem for stem in as_typed}
    scores = {key: _nearness(stems, key, setting) for key, setting in known.items()}
    near = [key for key in known if scores[key] > 0]
    return sorted(near, key=lambda key: -scores[key])[:_MOST_NEAREST]


def _nearness(stems: set[str], key: str, setting: Setting) -> int:
    in_help = _stems(" ".join([setting.help, *map(str, setting.choices)]))
    score = _PER_STEM_IN_NAME * len(stems & _vocabulary(key))
    score += _PER_STEM_IN_HELP * len(stems & in_help)
    if not _role_stems(key) <= stems:
        score += _ROLE_NOT_NAMED
    return score
