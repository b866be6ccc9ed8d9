"""Finds the setting that some words mean. A phrase counts only when every word of it fits one setting."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ensembra.errors import EnsembraError, nearest
from ensembra.features.config import value_text
from ensembra.store.config import validate
from ensembra.store.config.declarations import Setting, topic_of

Known = dict[str, Setting]
NEAREST = 3
_FILLER = (
    r"a|an|the|my|to|for|at|in|of|as|per|with|is|be|set|use|turn|switch|make|change|please|mode|="
)
_SAME = {
    "daily": "day",
    "limit": "budget",
    "threshold": "gate",
    "consensus": "gate",
    "dep": "dependencie",
}


class Unclear(EnsembraError):
    """The words fit no setting, or several. `keys` are the nearest."""

    def __init__(self, text: str, keys: list[str]) -> None:
        super().__init__(text)
        self.keys = keys


def _stems(text: str) -> set[str]:
    words = (word for word in re.split(r"[\s._:-]+", re.sub("['’]", "", text.lower())) if word)
    stems = (word.removesuffix("s") for word in words if not re.fullmatch(_FILLER, word))
    return {_SAME.get(stem, stem) for stem in stems}


def _vocabulary(key: str) -> set[str]:
    return _stems(f"{key} {topic_of(key)[1]}")


def _dotted(text: str) -> str:
    return re.sub(r"[\s._-]+", ".", text.strip().lower()).removeprefix("performers.")


def exact(text: str, known: Known) -> str | None:
    """The key that the text spells, in any case, with any separators, and with or without `performers`."""
    wanted = _dotted(text)
    return next((key for key in known if _dotted(key) == wanted), None)


def under(text: str, known: Known) -> list[str]:
    """The key that the text spells, or else all of the keys in the group or topic that it names."""
    key, stems = exact(text, known), _stems(text)
    grouped = [key for key in known if _dotted(key).startswith(_dotted(text) + ".")]
    found = (
        [key] if key else grouped or [key for key in known if stems and stems <= _vocabulary(key)]
    )
    if not found:
        raise _unclear(text, known)
    return found


def change(text: str, known: Known) -> tuple[str, Any]:
    """The key and the value in `key value`, `key=value` or a plain phrase."""
    name, rest = re.split(r"\s*=\s*|:?\s+(?:to\s+)?|$", text.strip(), maxsplit=1)
    key = exact(name, known)
    readings = {} if key and "." in name else dict(_readings(text, known))
    for reading in (
        readings.items()
    ):  # `day tokens` fits `day.claude_tokens` too, which says more than was said
        if all(other == reading[0] or _stems(reading[0]) < _stems(other) for other in readings):
            return reading
    if readings:
        keys = list(readings)
        raise Unclear(f"That fits several settings: {', '.join(keys[:6])}. Name one.", keys)
    if key and rest:
        return key, value_text.parse(key, known[key], rest)
    keys = under(text, known)
    raise Unclear(
        f"No value was given for {keys[0] if len(keys) == 1 else 'any of those settings'}.", keys
    )


def _readings(text: str, known: Known) -> Iterator[tuple[str, Any]]:
    """Tries each run of words as the value, and the other words as the setting's name."""
    words = re.sub(r"(?<=\S)=", " ", text).rstrip(".!").split()
    spans = [
        (start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1)
    ]
    vocabularies = {key: _vocabulary(key) for key in known}
    for start, end in spans if len(words) <= 16 else ():
        named, said = _stems(" ".join(words[:start] + words[end:])), " ".join(words[start:end])
        if not named and words[0].lower() != "use":
            continue
        for key, setting in known.items():
            if named <= vocabularies[key] and _names_enough(
                key, setting, named, words[start:], said
            ):
                with suppress(EnsembraError):
                    value = value_text.parse(key, setting, said)
                    items = value if isinstance(value, list) else [value]
                    if (
                        value is None
                        or not setting.choices
                        or all(item in setting.choices for item in items)
                    ):
                        yield key, value


def _names_enough(key: str, setting: Setting, named: set[str], tail: list[str], said: str) -> bool:
    if not _stems(validate.role_of(key) or "") <= named or not _stems(said):
        return False
    if (
        isinstance(setting.default, str) and not setting.choices
    ):  # any word would do as a value, so be strict
        return tail == [said] and _stems(key) - {"performer", "report"} <= named
    if isinstance(setting.default, bool):
        return bool(named) and not said.isdigit()
    if isinstance(setting.default, int):
        return bool(named) and said[0].isdigit()
    return True


def _unclear(text: str, known: Known) -> EnsembraError:
    """Repeats at most a dotted name: the other words could be anything, such as a key."""
    first = re.split(r"[\s=]", text.strip())[0]
    if validate.names_a_secret(text):
        return EnsembraError(validate.WHERE_KEYS_GO)
    vocabularies = {key: _vocabulary(key) for key in known}
    every = set().union(*vocabularies.values())
    stems = {nearest(stem, every, 0.75) or stem for stem in sorted(_stems(text))[:16]}
    scores = {}
    for key, setting in known.items():
        role = _stems(validate.role_of(key) or "")
        described = _stems(" ".join([setting.help, *map(str, setting.choices)]))
        scores[key] = (
            3 * len(stems & vocabularies[key]) + len(stems & described) - 4 * (not role <= stems)
        )
    keys = sorted((key for key in known if scores[key] > 0), key=lambda key: -scores[key])[:NEAREST]
    if "." in first.strip(".") and not exact(first, known):
        return Unclear(str(validate.unknown(first, known)), keys)
    hint = f"The nearest settings: {', '.join(keys)}." if keys else "`list` shows the settings."
    return Unclear(f"That does not name one setting and its value. {hint}", keys)
