"""Writes changes into a settings file, in the file's own layout, and remembers them for undo."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.store.config import trust
from ensembra.store.config.settings import PROJECT, USER, path_of
from ensembra.store.files import Lock, encoded, read_object, write_atomic, write_object
from ensembra.store.project import Project, home

KEPT = 50


def lock() -> Lock:
    """Held from reading the settings to writing them, so that two saves at once both count."""
    return Lock(home("config.lock"))


def write(project: Project, scope: str, values: Json) -> None:
    """None takes a key out of the file."""
    path = os.path.realpath(
        path_of(project, scope)
    )  # the user's own file is often a link into their dotfiles
    tree = read_object(path)
    for key, value in values.items():
        _put(tree, key, value)
    content = encoded(tree)
    mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o666
    with trust.editing(project, path, content) if scope == PROJECT else nullcontext():
        write_atomic(path, content, mode)


def _put(tree: Json, key: str, value: Any) -> None:
    places = list(_places(tree, key))
    branch, name = next((place for place in places if place[1] in place[0]), places[0])
    if value is None:
        branch.pop(name, None)
    else:
        branch[name] = value


def _places(tree: Json, key: str) -> Iterator[tuple[Json, str]]:
    """Each object that could hold the key, deepest first, with the name that the key has in there."""
    for name, branch in tree.items():
        if isinstance(branch, dict) and key.startswith(f"{name}."):
            yield from _places(branch, key[len(name) + 1 :])
    yield tree, key


def _history() -> list[Json]:
    path = home("config-undo.json")
    saves = read_object(path).get("saves", [])
    shape = {"project": str, "before": dict, "after": dict}
    if not isinstance(saves, list) or not all(
        isinstance(save, dict) and {name: type(value) for name, value in save.items()} == shape
        for save in saves
    ):
        raise EnsembraError(f"{path} is damaged. Remove it: it holds only the history for undo.")
    return saves


def _keep(saves: list[Json]) -> None:
    write_object(home("config-undo.json"), {"saves": saves[-KEPT:]})


def write_undoably(project: Project, scope: str, before: Json, after: Json) -> None:
    saves = _history()
    write(project, scope, after)
    _keep(
        [
            *saves,
            {"project": project.root if scope == PROJECT else "", "before": before, "after": after},
        ]
    )


def _newest(project: Project, saves: list[Json]) -> int | None:
    return max(
        (n for n, save in enumerate(saves) if save["project"] in ("", project.root)), default=None
    )


def last(project: Project) -> tuple[str, Json, Json] | None:
    """The newest save to the user's file or this project's: its scope, and its keys' values before and after."""
    saves = _history()
    index = _newest(project, saves)
    if index is None:
        return None
    return (
        PROJECT if saves[index]["project"] else USER,
        saves[index]["before"],
        saves[index]["after"],
    )


def forget_last(project: Project) -> None:
    saves = _history()
    index = _newest(project, saves)
    _keep([save for n, save in enumerate(saves) if n != index])
