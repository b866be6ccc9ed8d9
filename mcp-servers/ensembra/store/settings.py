"""Loads settings: defaults, then the user's file, then the project's, then the plugin's options."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ensembra.errors import EnsembraError, unknown
from ensembra.pipeline import reuse
from ensembra.pipeline.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE, Json
from ensembra.store.declared import SETTINGS, Setting
from ensembra.store.files import read_object
from ensembra.store.project import Project, home

_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    str: "text in quotes",
    list: "a list in brackets",
}


def expanded(roles: Iterable[str]) -> dict[str, Setting]:
    """Every key that can be set, with one copy of each performer setting for each role."""
    names = list(roles)
    return {
        key.replace("*", role): setting for key, setting in SETTINGS.items() for role in (names if "*" in key else [""])
    }


def of_role(settings: Json, role: str, name: str) -> Any:
    return settings.get(f"performers.{role}.{name}", SETTINGS[f"performers.*.{name}"].default)


def path_of(project: Project, scope: str) -> str:
    return home("config.json") if scope == "user" else project.own("config.json")


def layers(project: Project, roles: Iterable[str], trusted: bool) -> dict[str, Json]:
    """Each source's values by dotted key, weakest source first."""
    known = expanded(roles)
    endpoint = os.environ.get("ENSEMBRA_OLLAMA_ENDPOINT")
    return {
        "default": {key: setting.default for key, setting in SETTINGS.items() if "*" not in key},
        "user": read(project, "user", known),
        "project": read(project, "project", known) if trusted else {},
        "option": {"ollama.endpoint": endpoint} if endpoint else {},
    }


def load(project: Project, roles: Iterable[str], trusted: bool) -> Json:
    return {key: value for layer in layers(project, roles, trusted).values() for key, value in layer.items()}


def read(project: Project, scope: str, known: dict[str, Setting]) -> Json:
    path = path_of(project, scope)
    values: Json = {}
    for key, value in _flattened(read_object(path)):
        try:
            if key in values:
                raise EnsembraError(f"{key} is given twice. Keep one.")
            check(key, value, scope, known)
        except EnsembraError as error:
            raise EnsembraError(f"{path}: {error}") from None
        values[key] = value
    return values


def _flattened(tree: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def check(key: str, value: Any, scope: str, known: dict[str, Setting]) -> None:
    if key not in known:
        raise unknown("setting", key, known)
    setting = known[key]
    if setting.user_only and scope != "user":
        raise EnsembraError(f"{key} can be set only in your own settings, never by a project. Remove it here.")
    if type(value) is not type(setting.default):
        raise EnsembraError(f"{key} must be {_TYPE_NAMES[type(setting.default)]}, not {json.dumps(value):.60}.")
    for item in value if isinstance(value, list) else [value]:
        if setting.choices and (item not in setting.choices or isinstance(item, (bool, float))):
            raise unknown(f"{key} value", str(item), map(str, setting.choices))
    low, high = setting.bounds
    if type(value) is int and not low <= value <= high:
        raise EnsembraError(f"{key} must be from {low:,} to {high:,}.")
    fault = _rule_broken(key, value)
    if fault:
        raise EnsembraError(f"{key}: {fault}")


def _rule_broken(key: str, value: Any) -> str | None:
    role = key.split(".")[1] if key.startswith("performers.") else None
    if value == "opus" and key.endswith("claude_model") and role != FINAL_AUDITOR:
        return "opus is for the final auditor only. Choose sonnet or haiku."
    if value is False and role in (FINAL_AUDITOR, ORCHESTRATOR, SCRIBE):
        return "only specialists can be switched off."
    if key == "reuse.devices" and {reuse.OBJECTION, reuse.MISSED} & set(value) and reuse.ANALYSIS not in value:
        return "devices 3 and 4 need device 2. Add it, or take them out."
    if key == "reports.folder" and (
        not re.fullmatch(r"[^/\\:\0]+(?:/[^/\\:\0]+)*/?", value) or {"..", ".git"} & set(value.lower().split("/"))
    ):
        return "give a folder inside the project, such as docs/ensembra."
    return None
