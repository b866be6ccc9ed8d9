"""Whether one setting may hold one value."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from ensembra import errors
from ensembra.errors import EnsembraError, nearest
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.providers import CLAUDE, PROVIDERS
from ensembra.redact import redact
from ensembra.store.config.declarations import NON_SPECIALISTS, Setting
from ensembra.store.files import blaming

WHERE_KEYS_GO = (
    "Keys and passwords never go in settings. Set GEMINI_API_KEY or the provider's own variable in "
    "your environment, or give the Gemini key in /plugin, under Ensembra's options."
)
MAX_VALUE = 300
_MAX_SEARCHED = 10 * MAX_VALUE  # longer text is refused without a search for secrets
_MAX_PORT = 65_535
_KEY_NAME = r"(?i)api.?key|(?<![a-z])(?:key|password|secret)(?![a-z])|[._-]token(?![a-z])"
AZURE_QUERY = r"\?api-version=[\w.-]{1,30}"  # the one query that an address may end in
_CREDENTIAL = (
    r"://[^\s/]*@"  # a login in an address
    rf"|://\S*(?!{AZURE_QUERY}(?![^\s\"'`]))\?\S*="  # a query in an address
    r"|:[^\s:@]{1,200}@[\w\[]"  # a login in an address that has no scheme
    # A long word with a digit, unless it is part of a path or is made of short words.
    r"|(?<![\w/])(?=[A-Za-z_]*\d)(?=\w*[A-Za-z0-9]{13})[A-Za-z0-9_]{32}"
)
_ADDRESS = (
    r"(?P<scheme>https?://)?"
    r"(?:[\w.-]+|\[[\da-fA-F:.]+\])"  # a host's name, or an IPv6 address
    r"(?::(?P<port>[0-9]{1,5}))?"
    r"(?:/[\w./~%+-]*)?"
)
_NEEDS_NO_SCHEME = ("ollama.endpoint",)  # it stands in for OLLAMA_HOST, which is written so
_MODEL_NAME = r"[\w@][\w.:/@+-]*"
# vLLM and llama-server name a model by the path that it was loaded from.
_OPENAI_MODELS = ("openai.model", "openai_model")
_RELATIVE_FOLDER = r'[^/~\\:*?"<>|][^~\\:*?"<>|]*'
_TYPE_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    str: "text in quotes",
    list: "a list in brackets",
}


def refuse_secrets(text: str, is_command: bool = False) -> None:
    """Raises if the text may hold a secret. This comes before any message that could repeat it.

    A command has test names and addresses that would look like a credential in a setting.
    """
    if len(text) > _MAX_SEARCHED:
        raise EnsembraError("setting-too-long", "That is too long for a setting. Shorten it.")
    if redact(text) != text or (not is_command and re.search(_CREDENTIAL, text)):
        raise EnsembraError(
            "secret-in-settings", f"That looks like a key or a password. {WHERE_KEYS_GO}"
        )


def names_a_secret(text: str) -> bool:
    return re.search(_KEY_NAME, text) is not None


def role_of(key: str) -> str | None:
    """Returns the role that a key is about, if it is a performer's setting."""
    return key.split(".")[1] if key.startswith("performers.") else None


def unknown(key: str, known: dict[str, Setting]) -> EnsembraError:
    """Returns the error for a key that is no setting, with a hint at what was meant."""
    refuse_secrets(key)
    if names_a_secret(key):
        return EnsembraError("secret-in-settings", f"Unknown setting {key[:60]!r}. {WHERE_KEYS_GO}")
    return EnsembraError("unknown-setting", f"Unknown setting {key[:60]!r}. {_hint(key, known)}")


def _hint(key: str, known: dict[str, Setting]) -> str:
    role = role_of(key)
    roles = set(filter(None, map(role_of, known)))
    if role and role not in roles and not nearest(role, roles):
        return f"There is no such role here. Choose from: {', '.join(sorted(roles))}."
    with_that_word = (name for name in known if key.lower() in name.split("."))
    guess = nearest(key.lower(), known) or next(with_that_word, None)
    return f"Did you mean {guess!r}?" if guess else "docs/settings.md lists them."


def check(key: str, value: object, scope: str, known: dict[str, Setting]) -> None:
    """Raises if the user's file or the project's, as `scope` says, may not hold this value."""
    if key not in known:
        raise unknown(key, known)
    setting = known[key]
    wanted = _TYPE_NAMES[type(setting.default)]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, (list, dict)) for item in items):
        raise EnsembraError("wrong-type", f"{key} must be {wanted}, with nothing nested in it.")
    with blaming(key):
        refuse_secrets(" ".join(map(str, items)))
    if setting.user_only and scope != "user":
        raise EnsembraError(
            "user-only-setting", f"{key} can be set only in your own settings, never by a project."
        )
    if type(value) is not type(setting.default):
        raise EnsembraError("wrong-type", f"{key} must be {wanted}, not {json.dumps(value):.60}.")
    if setting.choices:
        _check_choices(key, items, setting.choices)
    low, high = setting.bounds
    if type(value) is int and not low <= value <= high:
        raise EnsembraError("out-of-bounds", f"{key} must be from {low:,} to {high:,}.")
    with blaming(key):
        if isinstance(value, str) and not setting.choices:
            _check_text(key, value, setting)
        _check_role_rules(key, value)
        if key == "reuse.devices":
            _check_devices(items)


def check_claude_model(role: str, model: object) -> None:
    if model == "opus" and role != FINAL_AUDITOR:
        raise EnsembraError(
            "reserved-model", "opus is for the final auditor only. Choose sonnet or haiku."
        )


def _check_choices(key: str, items: Sequence[object], choices: Sequence[object]) -> None:
    wanted = type(choices[0])
    for item in items:
        if type(item) is not wanted:
            raise EnsembraError("wrong-type", f"Each item of {key} must be {_TYPE_NAMES[wanted]}.")
        if item not in choices:
            raise errors.unknown(f"{key} value", str(item), filter(None, map(str, choices)))
        if items.count(item) > 1:
            raise EnsembraError("given-twice", f"{key} names {item} twice. Keep one.")


def _check_role_rules(key: str, value: object) -> None:
    """Raises for a value that other roles may have, but not the one that the key is about."""
    role = role_of(key)
    if role and key.endswith(PROVIDERS[CLAUDE].role_model_setting):
        check_claude_model(role, value)
    if value is False and role in NON_SPECIALISTS:
        raise EnsembraError("not-a-specialist", "only specialists can be switched off.")


def _check_devices(devices: Sequence[object]) -> None:
    needs_analysis = reuse.OBJECTION in devices or reuse.MISSED in devices
    if needs_analysis and reuse.ANALYSIS not in devices:
        raise EnsembraError(
            "missing-reuse-device", "devices 3 and 4 need device 2. Add it, or take them out."
        )


def _check_text(key: str, text: str, setting: Setting) -> None:
    if len(text) > MAX_VALUE or not text.isprintable() or text != text.strip():
        raise EnsembraError(
            "not-a-plain-line",
            f"give one line of at most {MAX_VALUE} characters, with no space at either end.",
        )
    if key == "reports.folder":
        _check_folder(text)
    elif key.endswith("model"):
        _check_model_name(text, setting.default, may_be_a_path=key.endswith(_OPENAI_MODELS))
    elif key.endswith("endpoint") and text:
        _check_address(text, is_a_url=key not in _NEEDS_NO_SCHEME)


def _check_model_name(name: str, default: str, may_be_a_path: bool) -> None:
    if not name and default:  # a provider that declares a model cannot choose one by itself
        raise EnsembraError("bad-model-name", f"name a model, such as {default}.")
    is_plain = ".." not in name and re.fullmatch(_MODEL_NAME, name, re.ASCII)
    if name and not (is_plain or (may_be_a_path and " " not in name)):
        raise EnsembraError(
            "bad-model-name", "give the model's name as its provider lists it, with no spaces."
        )


def _check_address(text: str, is_a_url: bool) -> None:
    found = re.fullmatch(f"{_ADDRESS}(?:{AZURE_QUERY})?" if is_a_url else _ADDRESS, text)
    if not found or int(found["port"] or 0) > _MAX_PORT or (is_a_url and not found["scheme"]):
        raise EnsembraError(
            "unusable-address",
            "give an http or https address, such as http://localhost:8080/v1 or "
            "http://localhost:11434.",
        )


def _check_folder(text: str) -> None:
    parts = [part for part in text.lower().split("/") if part not in ("", ".")]
    # Windows drops the dots and spaces at the end of a name, so `.git.` is `.git` there.
    leaves_the_files = any(part.rstrip(". ") in ("", ".git") for part in parts)
    if leaves_the_files or not re.fullmatch(_RELATIVE_FOLDER, text):
        raise EnsembraError(
            "folder-outside-project", "give a folder inside the project, such as docs/ensembra."
        )
    if ".claude" in parts and parts[:2] != [".claude", "ensembra"]:
        raise EnsembraError(
            "folder-read-as-instructions",
            "Claude Code could take documents there for instructions. Give a folder such as "
            "docs/ensembra.",
        )
