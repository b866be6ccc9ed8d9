"""Changes the settings: preview, save and undo.

A set of changes maps dotted keys to values. None takes a key out of the file, so that a weaker
source shows through.
"""

from __future__ import annotations

from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.features.config import conflicts
from ensembra.features.config.layers import (
    CUSTOM,
    DEFAULT,
    DEVICES,
    LEVEL,
    NOT_ACCEPTED,
    LayeredSettings,
    Layers,
)
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import settings, trust, undo_log, validate
from ensembra.store.config.configuration import Configuration
from ensembra.store.config.settings import PROJECT, USER
from ensembra.store.project import Project


class Preview(NamedTuple):
    """What a save changes in one file."""

    scope: str
    path: str
    before: Json  # the file's values for the keys that change
    after: Json
    lines: list[str]  # the changes, for the user
    notes: list[str]  # what keeps them from taking effect


def preview(project: Project, changes: Json, scope: str = USER) -> Preview:
    """Returns what `save` would do. Raises if that would leave the settings invalid."""
    now = LayeredSettings.for_editing(project, scope)
    for key, value in changes.items():
        if key not in now.known:
            raise validate.unknown(key, now.known)
        if value is not None:
            validate.check(key, value, scope, now.known)
    in_file = now.layers[scope]
    wanted = _with_level_and_devices_agreeing(now, changes)
    after = {key: value for key, value in wanted.items() if value != in_file.get(key)}
    _refuse_new_conflicts(now.conflicts(), now.conflicts(now.changed(scope, after)))
    if scope == USER and now.trusted and trust.own_files(project):
        _require_valid_elsewhere(now, after)
    notes = _hidden_changes(now, scope, after)
    if after and scope == PROJECT and not trust.accepted(project):
        notes.append(NOT_ACCEPTED)
    return Preview(
        scope=scope,
        path=settings.path_of(project, scope),
        before={key: in_file.get(key) for key in after},
        after=after,
        lines=_described_changes(now, scope, after),
        notes=notes,
    )


def _with_level_and_devices_agreeing(now: LayeredSettings, changes: Json) -> Json:
    """Returns the changes, completed so that devices are listed exactly at the custom level."""
    level = changes.get(LEVEL)
    devices = changes.get(DEVICES)
    if devices is not None:
        if level is not None and level != CUSTOM and reuse.LEVELS[level] != sorted(devices):
            raise EnsembraError(
                "devices-differ-from-level",
                f"{DEVICES} goes with the level custom, not {level}. Give one of the two.",
            )
        return {**changes, LEVEL: level or CUSTOM, DEVICES: sorted(devices)}
    if level == CUSTOM and DEVICES not in changes:
        return {**changes, DEVICES: now.lookup(DEVICES).value}
    resets_custom_devices = DEVICES in changes and now.lookup(LEVEL).value == CUSTOM
    if LEVEL in changes or resets_custom_devices:
        return {**changes, LEVEL: level, DEVICES: None}
    return changes


def _refuse_new_conflicts(before: list[str], after: list[str], prefix: str = "") -> None:
    """Raises the first new conflict. If old ones counted, none could be mended step by step."""
    for conflict in after:
        if conflict not in before:
            raise EnsembraError("settings-conflict", prefix + conflict)


def _require_valid_elsewhere(now: LayeredSettings, changes: Json) -> None:
    """Raises if the user's file, which serves every project, would lean on this one's files."""
    built_in = Configuration(now.project, trusted=False)
    for key, value in changes.items():
        if value is None:
            continue
        role = validate.role_of(key)
        if role is not None and role not in built_in.roles:
            raise EnsembraError(
                "needs-project-scope",
                f"The role {role} is this project's own. Save {key} with --project.",
            )
        if key == "preset" and value not in ("auto", *built_in.presets):
            raise EnsembraError(
                "needs-project-scope",
                f"The preset {value} is this project's own. Save it with --project.",
            )

    def conflicts_elsewhere(layers: Layers) -> list[str]:
        values = {**layers[DEFAULT], **layers[USER]}
        return conflicts.among(values, built_in.roles, built_in.presets)

    _refuse_new_conflicts(
        conflicts_elsewhere(now.layers),
        conflicts_elsewhere(now.changed(USER, changes)),
        prefix="In your other projects: ",
    )


def _described_changes(now: LayeredSettings, scope: str, changes: Json) -> list[str]:
    """Returns a line for each change, as its own file sees it."""
    old = _up_to(scope, now.layers)
    new = _up_to(scope, now.changed(scope, changes))
    lines = [f"{key}: {now.described(key, old)} -> {now.described(key, new)}" for key in changes]
    return [line.removesuffix(f" ({scope})") for line in lines]


def _hidden_changes(now: LayeredSettings, scope: str, changes: Json) -> list[str]:
    """Returns a note for each change that a stronger source hides."""
    layers = now.changed(scope, changes)
    notes = []
    for key in changes:
        in_effect = now.described(key, layers)
        if in_effect != now.described(key, _up_to(scope, layers)):
            notes.append(f"Here {key} stays {in_effect}, which comes first.")
    return notes


def _up_to(scope: str, layers: Layers) -> Layers:
    """Returns the layers without those that are stronger than the scope's."""
    sources = list(layers)
    return {source: layers[source] for source in sources[: sources.index(scope) + 1]}


def save(project: Project, changes: Json, scope: str = USER) -> Preview:
    """Saves all of the changes or none, as one step for `undo`."""
    with undo_log.lock():
        done = preview(project, changes, scope)
        if done.after:
            undo_log.write_undoably(project, scope, done.before, done.after)
        return done


def preview_undo(project: Project) -> Preview:
    """Returns what `undo` would do. A key that was edited by hand since is left as it is."""
    last_save = undo_log.last(project)
    if last_save is None:
        raise EnsembraError("nothing-to-undo", "There is no saved change to undo.")
    scope, before, after = last_save
    in_file = LayeredSettings.for_editing(project, scope).layers[scope]
    edited = [key for key in before if in_file.get(key) != after.get(key)]
    restored = {key: value for key, value in before.items() if key not in edited}
    done = preview(project, restored, scope)
    kept = [f"{key} was edited since, and stays." for key in edited]
    return done._replace(notes=done.notes + kept)


def undo(project: Project) -> Preview:
    """Takes back the last save."""
    with undo_log.lock():
        done = preview_undo(project)
        if done.after:
            undo_log.write(project, done.scope, done.after)
        undo_log.forget_last(project)
        return done
