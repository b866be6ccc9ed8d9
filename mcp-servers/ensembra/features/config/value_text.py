"""Values as people type them (on, 80%, 5 min, gemini, claude), and as they are shown."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.store.config.declarations import PERCENT, SECONDS, Setting

SWITCHES = {
    **dict.fromkeys(("on", "true", "yes", "enable", "enabled", "1"), True),
    **dict.fromkeys(("off", "false", "no", "disable", "disabled", "0"), False),
}
QUOTES = "\"'`“”‘’"
_NOTHING = ("", "none", "empty")
_NO_LIMIT = ("none", "off", "unlimited", "no limit")
_FACTORS = {
    "": {"k": 1_000, "m": 1_000_000, "million": 1_000_000},
    PERCENT: {"%": 1, "percent": 1},
    SECONDS: {
        **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
        **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
        **dict.fromkeys(("h", "hour", "hours"), 3_600),
    },
}


def parse(key: str, setting: Setting, text: str) -> Any:
    """A value of the setting's type, still to be checked, or None for `default`."""
    text = text.strip().strip(QUOTES).strip()
    word, kind = text.lower(), type(setting.default)
    if word == "default":
        return None
    if kind is bool:
        if word not in SWITCHES:
            raise EnsembraError(f"{key} takes on or off.")
        return SWITCHES[word]
    if kind is int:
        return 0 if word in _NO_LIMIT and setting.bounds[0] == 0 else _number(key, setting, word)
    if kind is list:
        return _items(key, setting, word)
    if word in _NOTHING and not setting.default:
        return ""
    if key == "reports.folder" and text:
        return posixpath.normpath(text.replace("\\", "/"))
    if not setting.choices and word in (*SWITCHES, *_NOTHING):
        raise EnsembraError(f"{key} is not a switch. Give it a value, or `default`.")
    return word if setting.choices else text


def _number(key: str, setting: Setting, word: str) -> int:
    found = re.fullmatch(
        r"(-?[0-9]{1,3}(?:[,_ ][0-9]{3}){1,4}|-?[0-9]{1,15})(?:\.([0-9]{1,2}))? ?([a-z%]*)", word
    )
    factor = {"": 1, **_FACTORS[setting.unit]}.get(found[3]) if found else None
    if found and factor:
        fraction = found[2] or ""
        whole, rest = divmod(
            int(re.sub("[,_ ]", "", found[1]) + fraction) * factor, 10 ** len(fraction)
        )
        if not rest:
            return int(whole)
    raise EnsembraError(
        f"{key} takes a whole number, such as {shown(setting, (*setting.usual, setting.default)[0])}."
    )


def _items(key: str, setting: Setting, word: str) -> list[Any]:
    words = [
        item
        for item in re.split(rf"(?:->|[\s,;>→\[\]{QUOTES}])+", word)
        if item not in ("then", "and", "")
    ]
    if all(item in _NOTHING for item in words):
        return []
    spelled = {str(choice): choice for choice in setting.choices}
    if isinstance(setting.choices[0], int) and not set(words) <= set(spelled):
        raise EnsembraError(f"{key} takes some of {', '.join(spelled)}, or `none`.")
    return [spelled.get(item, item) for item in words]


def shown(setting: Setting, value: Any) -> str:
    """`parse` reads it back."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}{setting.unit}"
    return (", ".join(map(str, value)) if isinstance(value, list) else value) or "empty"
