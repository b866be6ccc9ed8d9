"""Values as people type them (on, 80%, 5 min, gemini, claude), and as they are shown."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple, Union

from ensembra.errors import EnsembraError
from ensembra.store.config.declarations import PERCENT, SECONDS, Setting

Item = Union[int, str]  # of a setting that is a list
Value = Union[bool, int, str, Sequence[Item]]

_SWITCHES = {
    **dict.fromkeys(("on", "true", "yes", "enable", "enabled", "1"), True),
    **dict.fromkeys(("off", "false", "no", "disable", "disabled", "0"), False),
}
_QUOTES = "\"'`“”‘’"
_NOTHING = ("", "none", "empty")
_NO_LIMIT = ("none", "off", "unlimited", "no limit")
_BETWEEN_ITEMS = rf"(?:->|[\s,;>→\[\]{_QUOTES}])+"
_BETWEEN_THOUSANDS = "[,_ ]"
_NUMBER = (
    r"(?P<whole>-?[0-9]{1,3}(?:[,_ ][0-9]{3}){1,4}|-?[0-9]{1,15})"
    r"(?:\.(?P<fraction>[0-9]{1,2}))?"
    r" ?(?P<suffix>[a-z%]*)"
)
# By a setting's unit, what each suffix multiplies a number by.
_FACTORS = {
    "": {"k": 1_000, "m": 1_000_000, "million": 1_000_000},
    PERCENT: {"%": 1, "percent": 1},
    SECONDS: {
        **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
        **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
        **dict.fromkeys(("h", "hour", "hours"), 3_600),
    },
}


class Change(NamedTuple):
    key: str
    value: Value | None  # None takes the key out of the file


def parse(key: str, setting: Setting, text: str) -> Value | None:
    """Returns a value of the setting's type, still to be checked, or None for `default`."""
    text = text.strip().strip(_QUOTES).strip()
    if text.lower() == "default":
        return None
    if isinstance(setting.default, bool):
        return _parse_switch(key, text.lower())
    if isinstance(setting.default, int):
        return _parse_number(key, setting, text.lower())
    if isinstance(setting.default, list):
        return _parse_list(key, setting, text.lower())
    return _parse_text(key, setting, text)


def _parse_switch(key: str, text: str) -> bool:
    if text not in _SWITCHES:
        raise EnsembraError("wrong-type", f"{key} takes on or off.")
    return _SWITCHES[text]


def _parse_number(key: str, setting: Setting, text: str) -> int:
    lowest, _ = setting.bounds
    if text in _NO_LIMIT and lowest == 0:
        return 0
    number = _whole_number(text, setting.unit)
    if number is None:
        example = shown(setting, setting.usual[0] if setting.usual else setting.default)
        raise EnsembraError("wrong-type", f"{key} takes a whole number, such as {example}.")
    return number


def _whole_number(text: str, unit: str) -> int | None:
    """Returns what text such as `64,000` or `1.5 min` comes to, or None if not a whole number."""
    found = re.fullmatch(_NUMBER, text)
    if not found:
        return None
    factor = _FACTORS[unit].get(found["suffix"]) if found["suffix"] else 1
    if factor is None:
        return None
    fraction = found["fraction"] or ""
    digits = re.sub(_BETWEEN_THOUSANDS, "", found["whole"]) + fraction
    number, remainder = divmod(int(digits) * factor, 10 ** len(fraction))
    return None if remainder else int(number)


def _parse_list(key: str, setting: Setting, text: str) -> list[Item]:
    words = [word for word in re.split(_BETWEEN_ITEMS, text) if word not in ("then", "and", "")]
    if all(word in _NOTHING for word in words):
        return []
    by_spelling: dict[str, Item] = {str(choice): choice for choice in setting.choices}
    if isinstance(setting.choices[0], int) and not set(words) <= set(by_spelling):
        raise EnsembraError(
            "wrong-type", f"{key} takes some of {', '.join(by_spelling)}, or `none`."
        )
    return [by_spelling.get(word, word) for word in words]


def _parse_text(key: str, setting: Setting, text: str) -> str:
    lowered = text.lower()
    if lowered in _NOTHING and not setting.default:
        return ""
    if key == "reports.folder" and text:
        return posixpath.normpath(text.replace("\\", "/"))
    if setting.choices:
        return lowered
    if lowered in _SWITCHES or lowered in _NOTHING:
        raise EnsembraError("wrong-type", f"{key} is not a switch. Give it a value, or `default`.")
    return text


def shown(setting: Setting, value: Value) -> str:
    """Returns the value as text that `parse` reads back."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}{setting.unit}"
    text = value if isinstance(value, str) else ", ".join(map(str, value))
    return text or "empty"
