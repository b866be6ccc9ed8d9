"""Loads settings: defaults, then the user's file, then the project's, then the plugin's options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import roles as agents
from ensembra.store.config import trust
from ensembra.store.config.declarations import SETTINGS, Setting
from ensembra.store.config.validate import check
from ensembra.store.files import blaming, read_object
from ensembra.store.project import Project, home

USER, PROJECT = "user", "project"
REMARKS = (
    "//",
    "$",
    "_",
)  # JSON has no comments, so people write them as fields whose names start with these


def expanded(roles: Iterable[str]) -> dict[str, Setting]:
    """Every key that can be set, with one copy of each performer setting for each role."""
    own = {
        key.replace("*", role): setting
        for role in roles
        for key, setting in SETTINGS.items()
        if "*" in key
    }
    return {**{key: setting for key, setting in SETTINGS.items() if "*" not in key}, **own}


def of_role(settings: Json, role: str, name: str) -> Any:
    return settings.get(f"performers.{role}.{name}", SETTINGS[f"performers.*.{name}"].default)


def path_of(project: Project, scope: str) -> str:
    return home("config.json") if scope == USER else project.own("config.json")


def layers(project: Project, roles: Iterable[str], trusted: bool) -> dict[str, Json]:
    """Each source's values by dotted key, weakest source first."""
    known = expanded(roles)
    endpoint = os.environ.get("ENSEMBRA_OLLAMA_ENDPOINT", "").strip()
    with blaming("The plugin's ollama_endpoint option"):
        check("ollama.endpoint", endpoint, USER, known)
    return {
        "default": {key: setting.default for key, setting in SETTINGS.items() if "*" not in key},
        USER: read(project, USER, known),
        PROJECT: read(project, PROJECT, known) if trusted else {},
        "option": {"ollama.endpoint": endpoint} if endpoint else {},
    }


def merged(sources: dict[str, Json]) -> Json:
    return {key: value for layer in sources.values() for key, value in layer.items()}


def load(project: Project, roles: Iterable[str], trusted: bool) -> Json:
    return merged(layers(project, roles, trusted))


def in_force(project: Project) -> Json:
    """The project's own files count only if the user has accepted them."""
    trusted = bool(trust.accepted(project))
    return load(project, agents.load(project, trusted), trusted)


def read(project: Project, scope: str, known: dict[str, Setting]) -> Json:
    path = path_of(project, scope)
    tree = read_object(path)
    values: Json = {}
    with blaming(path):
        for key, value in _flattened(tree, known):
            if key in values:
                raise EnsembraError(f"{key} is given twice. Keep one.")
            check(key, value, scope, known)
            values[key] = value
        if "reuse.devices" in values:
            level = values.setdefault("reuse.level", "custom")
            if sorted(values["reuse.devices"]) != sorted(reuse.devices(values)):
                raise EnsembraError(
                    f'reuse.devices is not what reuse.level {level} means. Set the level to "custom".'
                )
    return values


def _flattened(
    tree: Json, known: dict[str, Setting], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """A file may nest its keys, write them with dots, or mix the two."""
    for name, value in tree.items():
        if name.startswith(REMARKS):
            continue
        if isinstance(value, dict) and prefix + name not in known and prefix.count(".") < 3:
            yield from _flattened(value, known, f"{prefix}{name}.")
        else:
            yield prefix + name, value
