"""Writes changes into a settings file, in the file's own layout, and remembers them for undo."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple, TypedDict

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.store.config import trust
from ensembra.store.config.settings import PROJECT, USER, path_of
from ensembra.store.files import (
    USUAL_MODE,
    Lock,
    json_bytes,
    read_object,
    write_atomic,
    write_object,
)
from ensembra.store.project import Project, home

MOST_SAVES = 50
_LOG = "config-undo.json"
_PERMISSION_BITS = 0o777


class Save(NamedTuple):
    """One change to a settings file: the values of its keys before and after."""

    scope: str
    before: Json
    after: Json


class _StoredSave(TypedDict):
    project: str  # its root; empty for the user's own file
    before: Json
    after: Json


class _Place(NamedTuple):
    """An object in a settings file, and the name that a key would have in it."""

    branch: Json
    name: str


def lock() -> Lock:
    """Returns the lock to hold from reading to writing, so that two saves at once both count."""
    return Lock(home("config.lock"))


def write(project: Project, scope: str, values: Json) -> None:
    """Writes values by dotted key. None takes a key out of the file."""
    # The user's own file is often a symlink into their dotfiles.
    path = os.path.realpath(path_of(project, scope))
    tree = read_object(path)
    for key, value in values.items():
        _put(tree, key, value)
    content = json_bytes(tree)
    mode = os.stat(path).st_mode & _PERMISSION_BITS if os.path.exists(path) else USUAL_MODE
    with trust.editing(project, path, content) if scope == PROJECT else nullcontext():
        write_atomic(path, content, mode)


def _put(tree: Json, key: str, value: object) -> None:
    """Sets a key where the file has it already, or else as deep as the file's nesting goes."""
    places = list(_places(tree, key))
    branch, name = next((place for place in places if place.name in place.branch), places[0])
    if value is None:
        branch.pop(name, None)
    else:
        branch[name] = value


def _places(tree: Json, key: str) -> Iterator[_Place]:
    """Yields each place that could hold the key, deepest first."""
    for name, branch in tree.items():
        if isinstance(branch, dict) and key.startswith(f"{name}."):
            yield from _places(branch, key.removeprefix(f"{name}."))
    yield _Place(tree, key)


def write_undoably(project: Project, scope: str, before: Json, after: Json) -> None:
    saves = _read_log()
    write(project, scope, after)
    root = project.root if scope == PROJECT else ""
    saves.append({"project": root, "before": before, "after": after})
    _write_log(saves)


def last(project: Project) -> Save | None:
    """Returns the newest save to the user's file or to this project's."""
    saves = _read_log()
    index = _index_of_last(project, saves)
    if index is None:
        return None
    save = saves[index]
    return Save(PROJECT if save["project"] else USER, save["before"], save["after"])


def forget_last(project: Project) -> None:
    saves = _read_log()
    index = _index_of_last(project, saves)
    if index is not None:
        del saves[index]
    _write_log(saves)


def _index_of_last(project: Project, saves: list[_StoredSave]) -> int | None:
    applying = [at for at, save in enumerate(saves) if save["project"] in ("", project.root)]
    return max(applying, default=None)


def _read_log() -> list[_StoredSave]:
    path = home(_LOG)
    saves = read_object(path).get("saves", [])
    if not isinstance(saves, list) or not all(map(_is_a_save, saves)):
        raise EnsembraError(
            "damaged-undo-log", f"{path} is damaged. Remove it: it holds only the history for undo."
        )
    return saves


def _is_a_save(stored: object) -> bool:
    if not isinstance(stored, dict):
        return False
    types = {name: type(value) for name, value in stored.items()}
    return types == {"project": str, "before": dict, "after": dict}


def _write_log(saves: list[_StoredSave]) -> None:
    write_object(home(_LOG), {"saves": saves[-MOST_SAVES:]})
