"""Loads settings: defaults, then the user's file, then the project's, then the plugin's options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import validate
from ensembra.store.config.declarations import DEFAULTS, SETTINGS, Setting
from ensembra.store.files import COMMENT_MARKS, blaming, is_missaved, names_in, read_object
from ensembra.store.project import Project, home

USER = "user"
PROJECT = "project"
_DEEPEST_NESTING = 3
# The settings that are also options in plugin.json. The server gets each as ENSEMBRA_<OPTION>.
_PLUGIN_OPTIONS = {"ollama.endpoint": "ollama_endpoint"}


def expanded(role_names: Iterable[str]) -> dict[str, Setting]:
    """Returns every key that can be set, with one copy of each performer setting for each role."""
    known = {key: SETTINGS[key] for key in DEFAULTS}
    for role in role_names:
        for key, setting in SETTINGS.items():
            if "*" in key:
                known[key.replace("*", role)] = setting
    return known


def of_role(settings: Json, role: str, name: str) -> Any:
    """Returns the value of `performers.<role>.<name>`, which has a key only if it was set."""
    return settings.get(f"performers.{role}.{name}", SETTINGS[f"performers.*.{name}"].default)


def path_of(project: Project, scope: str) -> str:
    return home("config.json") if scope == USER else project.own("config.json")


def layers(project: Project, role_names: Iterable[str], trusted: bool) -> dict[str, Json]:
    """Returns each source's values by dotted key, weakest source first."""
    known = expanded(role_names)
    options = _read_plugin_options(known)
    return {
        "default": dict(DEFAULTS),
        USER: _read_file(project, USER, known),
        PROJECT: _read_file(project, PROJECT, known) if trusted else {},
        "option": options,
    }


def merged(sources: dict[str, Json]) -> Json:
    """Returns each key's value from the strongest source that has it."""
    values: Json = {}
    for layer in sources.values():
        values.update(layer)
    return values


def load(project: Project, role_names: Iterable[str], trusted: bool) -> Json:
    return merged(layers(project, role_names, trusted))


def _read_plugin_options(known: dict[str, Setting]) -> Json:
    values = {}
    for key, option in _PLUGIN_OPTIONS.items():
        value = os.environ.get(f"ENSEMBRA_{option.upper()}", "").strip()
        if value:
            with blaming(f"The plugin's {option} option"):
                validate.check(key, value, USER, known)
            values[key] = value
    return values


def _read_file(project: Project, scope: str, known: dict[str, Setting]) -> Json:
    path = path_of(project, scope)
    tree = read_object(path)
    values: Json = {}
    with blaming(path):
        for key, value in _flattened(tree, known):
            if key in values:
                raise EnsembraError("given-twice", f"{key} is given twice. Keep one.")
            validate.check(key, value, scope, known)
            values[key] = value
        if "reuse.devices" in values:
            values.setdefault("reuse.level", "custom")
            _check_devices_fit_level(values)
    return values


def misnamed(project: Project) -> list[str]:
    """Returns a warning for each file that may have been meant as a missing config.json."""
    paths = (path_of(project, scope) for scope in (USER, PROJECT))
    folders = dict.fromkeys(os.path.dirname(path) for path in paths if not os.path.lexists(path))
    return [
        f"{os.path.join(folder, name)} is not read. Settings go in config.json, as JSON."
        for folder in folders
        for name in names_in(folder)
        if _looks_like_settings(name.lower())
    ]


def _looks_like_settings(name: str) -> bool:
    stem = name.rpartition(".")[0].removesuffix(".json")
    return name == "settings.json" or (stem == "config" and is_missaved(name, ".json"))


def _check_devices_fit_level(values: Json) -> None:
    if sorted(values["reuse.devices"]) != sorted(reuse.devices(values)):
        raise EnsembraError(
            "devices-differ-from-level",
            f"reuse.devices is not what reuse.level {values['reuse.level']} means. Set the level "
            'to "custom".',
        )


def _flattened(
    tree: Json, known: dict[str, Setting], prefix: str = ""
) -> Iterator[tuple[str, object]]:
    """Yields each dotted key and its value. A file may nest its keys, use dots, or mix the two."""
    for name, value in tree.items():
        if name.startswith(COMMENT_MARKS):
            continue
        key = prefix + name
        if isinstance(value, dict) and key not in known and prefix.count(".") < _DEEPEST_NESTING:
            yield from _flattened(value, known, f"{key}.")
        else:
            yield key, value
