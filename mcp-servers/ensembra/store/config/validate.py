"""Whether one setting may hold one value."""

from __future__ import annotations

import json
import re
from typing import Any

from ensembra.errors import EnsembraError, nearest
from ensembra.errors import unknown as unknown_name
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.redact import redact
from ensembra.store.config.declarations import NON_SPECIALISTS, Setting
from ensembra.store.files import blaming

WHERE_KEYS_GO = (
    "Keys and passwords never go in settings. Set GEMINI_API_KEY or the provider's own variable in your "
    "environment, or give the Gemini key in /plugin, under Ensembra's options."
)
MAX_VALUE = 300
_KEY_NAME = r"(?i)api.?key|(?<![a-z])(?:key|password|secret)(?![a-z])|[._-]token(?![a-z])"
# A login or a query in an address, and a long opaque word that is no part of a path.
_CREDENTIAL = (
    r"://[^\s/]*@|://\S*\?\S*=|:[^\s:@]{1,200}@[\w\[]|(?<![\w/])(?=[A-Za-z_]*\d)[A-Za-z0-9_]{32}"
)
_ADDRESS = r"(?P<scheme>https?://)?(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::(?P<port>[0-9]{1,5}))?(?:/[\w./~%+-]*)?"
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    str: "text in quotes",
    list: "a list in brackets",
}


def refuse_secrets(text: str) -> None:
    """Comes before any message that could repeat the text."""
    if len(text) > 10 * MAX_VALUE:
        raise EnsembraError("That is too long for a setting. Shorten it.")
    if redact(text) != text or re.search(_CREDENTIAL, text):
        raise EnsembraError(f"That looks like a key or a password. {WHERE_KEYS_GO}")


def names_a_secret(text: str) -> bool:
    return re.search(_KEY_NAME, text) is not None


def role_of(key: str) -> str | None:
    return key.split(".")[1] if key.startswith("performers.") else None


def unknown(key: str, known: dict[str, Setting]) -> EnsembraError:
    refuse_secrets(key)
    if names_a_secret(key):
        return EnsembraError(f"Unknown setting {key[:60]!r}. {WHERE_KEYS_GO}")
    role, roles = role_of(key), {role for role in map(role_of, known) if role}
    if role and role not in roles and not nearest(role, roles):
        hint = f"There is no such role here. Choose from: {', '.join(sorted(roles))}."
    else:
        guess = nearest(key.lower(), known) or next(
            (name for name in known if key.lower() in name.split(".")), None
        )
        hint = f"Did you mean {guess!r}?" if guess else "docs/settings.md lists them."
    return EnsembraError(f"Unknown setting {key[:60]!r}. {hint}")


def check(key: str, value: Any, scope: str, known: dict[str, Setting]) -> None:
    if key not in known:
        raise unknown(key, known)
    setting = known[key]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, (list, dict)) for item in items):
        raise EnsembraError(
            f"{key} must be {_TYPE_NAMES[type(setting.default)]}, with nothing nested in it."
        )
    with blaming(key):
        refuse_secrets(" ".join(map(str, items)))
    if setting.user_only and scope != "user":
        raise EnsembraError(f"{key} can be set only in your own settings, never by a project.")
    if type(value) is not type(setting.default):
        raise EnsembraError(
            f"{key} must be {_TYPE_NAMES[type(setting.default)]}, not {json.dumps(value):.60}."
        )
    for item in items if setting.choices else ():
        if type(item) is not type(setting.choices[0]):
            raise EnsembraError(
                f"Each item of {key} must be {_TYPE_NAMES[type(setting.choices[0])]}."
            )
        if item not in setting.choices:
            raise unknown_name(f"{key} value", str(item), filter(None, map(str, setting.choices)))
        if items.count(item) > 1:
            raise EnsembraError(f"{key} names {item} twice. Keep one.")
    low, high = setting.bounds
    if type(value) is int and not low <= value <= high:
        raise EnsembraError(f"{key} must be from {low:,} to {high:,}.")
    fault = (
        _text_fault(key, value)
        if isinstance(value, str) and not setting.choices
        else _choice_fault(key, value)
    )
    if fault:
        raise EnsembraError(f"{key}: {fault}")


def _choice_fault(key: str, value: Any) -> str | None:
    if value == "opus" and role_of(key) not in (None, FINAL_AUDITOR):
        return "opus is for the final auditor only. Choose sonnet or haiku."
    if value is False and role_of(key) in NON_SPECIALISTS:
        return "only specialists can be switched off."
    if (
        key == "reuse.devices"
        and {reuse.OBJECTION, reuse.MISSED} & set(value)
        and reuse.ANALYSIS not in value
    ):
        return "devices 3 and 4 need device 2. Add it, or take them out."
    return None


def _text_fault(key: str, text: str) -> str | None:
    if len(text) > MAX_VALUE or not text.isprintable() or text != text.strip():
        return f"give one line of at most {MAX_VALUE} characters, with no space at either end."
    if key == "reports.folder":
        return _folder_fault(text)
    if key == "ollama.model" and not text:
        return "name a model, such as qwen2.5:14b."
    if (
        text
        and key.endswith("model")
        and (".." in text or not re.fullmatch(r"[\w@][\w.:/@+-]*", text, re.ASCII))
    ):
        return "give the model's name as its provider lists it, with no spaces."
    if text and key.endswith("endpoint"):
        found = re.fullmatch(_ADDRESS, text)
        if (
            not found
            or int(found["port"] or 0) > 65_535
            or not (found["scheme"] or key == "ollama.endpoint")
        ):
            return "give an http or https address, such as http://localhost:8080/v1 or http://localhost:11434."
    return None


def _folder_fault(text: str) -> str | None:
    parts = [part for part in text.lower().split("/") if part not in ("", ".")]
    # Windows drops the dots and spaces at the end of a name, so `.git.` is `.git` there.
    if not re.fullmatch(r'[^/~\\:*?"<>|][^~\\:*?"<>|]*', text) or {"", ".git"} & {
        part.rstrip(". ") for part in parts
    }:
        return "give a folder inside the project, such as docs/ensembra."
    if ".claude" in parts and parts[:2] != [".claude", "ensembra"]:
        return "Claude Code could take documents there for instructions. Give a folder such as docs/ensembra."
    return None
