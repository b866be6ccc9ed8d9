"""The settings as they stand, with their sources, and changing them: preview, save and undo.

A set of changes maps dotted keys to values. None takes a key out of the file, so that a weaker source shows through.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.features.config import conflicts, value_text
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import presets, settings, trust, undo_log, validate
from ensembra.store.config import roles as agents
from ensembra.store.config.settings import PROJECT, USER
from ensembra.store.project import Project

NOT_ACCEPTED = "This project's own Ensembra files are not in use. Read them, then run `ensembra allow project`."
LEVEL, DEVICES = "reuse.level", "reuse.devices"


class Preview(NamedTuple):
    """What a save changes in one file. `lines` say it to the user, and `notes` what stands in its way."""

    scope: str
    path: str
    before: Json
    after: Json
    lines: list[str]
    notes: list[str]


class Configuration:
    def __init__(self, project: Project, trusted: bool | None = None) -> None:
        """By default the project's files count only if the user has accepted them."""
        self.project = project
        self.trusted = bool(trust.accepted(project)) if trusted is None else trusted
        self.roles = agents.load(project, self.trusted)
        self.presets = presets.load(project, self.roles, self.trusted)
        self.layers = settings.layers(project, self.roles, self.trusted)
        self.known = settings.expanded(self.roles)
        self.known["preset"] = self.known["preset"]._replace(
            choices=conflicts.default_presets(self.presets)
        )

    def lookup(self, key: str, layers: dict[str, Json] | None = None) -> tuple[Any, str]:
        """A key's value in effect, and its source: default, user, project or option."""
        layers = layers or self.layers
        if key == DEVICES:
            level, source = self.lookup(LEVEL, layers)
            if level != "custom":
                return reuse.LEVELS[level], source
        source = next((name for name in reversed(layers) if key in layers[name]), "default")
        return layers[source].get(key, self.known[key].default), source

    def described(self, key: str, layers: dict[str, Json] | None = None) -> str:
        value, source = self.lookup(key, layers)
        return f"{value_text.shown(self.known[key], value)} ({source})"

    def conflicts(self, layers: dict[str, Json] | None = None) -> list[str]:
        return conflicts.among(settings.merged(layers or self.layers), self.roles, self.presets)

    def changed(self, scope: str, changes: Json) -> dict[str, Json]:
        layer = {
            key: value
            for key, value in {**self.layers[scope], **changes}.items()
            if value is not None
        }
        return {**self.layers, scope: layer}

    def require_valid(self, scope: str, changes: Json) -> None:
        """A conflict that was there already does not stop a change, or it could never be mended step by step."""
        old = self.conflicts()
        for conflict in self.conflicts(self.changed(scope, changes)):
            if conflict not in old:
                raise EnsembraError(conflict)


def preview(project: Project, changes: Json, scope: str = USER) -> Preview:
    """What `save` would do. Raises if that would leave the settings invalid."""
    accepted = bool(trust.accepted(project))
    now = Configuration(project, accepted or scope == PROJECT)
    for key, value in changes.items():
        if key not in now.known:
            raise validate.unknown(key, now.known)
        if value is not None:
            validate.check(key, value, scope, now.known)
    held = now.layers[scope]
    after = {key: value for key, value in _in_step(now, changes).items() if value != held.get(key)}
    now.require_valid(scope, after)
    if scope == USER and accepted and trust.own_files(project):
        _require_valid_elsewhere(now, after)
    lines, notes = _told(now, scope, after)
    notes += [NOT_ACCEPTED] * bool(after and scope == PROJECT and not accepted)
    return Preview(
        scope,
        settings.path_of(project, scope),
        {key: held.get(key) for key in after},
        after,
        lines,
        notes,
    )


def _in_step(now: Configuration, changes: Json) -> Json:
    """Devices are listed exactly when the level is custom."""
    level, devices = changes.get(LEVEL), changes.get(DEVICES)
    if devices is not None:
        if level is not None and level != "custom" and reuse.LEVELS[level] != sorted(devices):
            raise EnsembraError(
                f"{DEVICES} goes with the level custom, not {level}. Give one of the two."
            )
        return {**changes, LEVEL: level or "custom", DEVICES: sorted(devices)}
    if level == "custom" and DEVICES not in changes:
        return {**changes, DEVICES: now.lookup(DEVICES)[0]}
    if LEVEL in changes or (DEVICES in changes and now.lookup(LEVEL)[0] == "custom"):
        return {**changes, LEVEL: level, DEVICES: None}
    return changes


def _require_valid_elsewhere(now: Configuration, changes: Json) -> None:
    """The user's file serves every project, so it may not lean on what only this one has."""
    roles = [role for role, fields in now.roles.items() if fields["prompt"]]
    built_in = presets.load(now.project, roles, trusted=False)
    for key, value in changes.items():
        if value is not None and validate.role_of(key) not in (None, *roles):
            raise EnsembraError(
                f"The role {validate.role_of(key)} is this project's own. Save {key} with --project."
            )
        if key == "preset" and value not in (None, "auto", *built_in):
            raise EnsembraError(
                f"The preset {value} is this project's own. Save it with --project."
            )
    alone = {**now.layers["default"], **now.layers[USER]}
    old = conflicts.among(alone, roles, built_in)
    for conflict in conflicts.among(
        {**now.layers["default"], **now.changed(USER, changes)[USER]}, roles, built_in
    ):
        if conflict not in old:
            raise EnsembraError(f"In your other projects: {conflict}")


def _told(now: Configuration, scope: str, changes: Json) -> tuple[list[str], list[str]]:
    """Each change as its own file sees it, and then the stronger sources that hide it."""
    layers = now.changed(scope, changes)
    reach = list(layers)[: list(layers).index(scope) + 1]
    old, new = ({name: source[name] for name in reach} for source in (now.layers, layers))
    hidden = [key for key in changes if now.described(key, new) != now.described(key, layers)]
    lines = [f"{key}: {now.described(key, old)} -> {now.described(key, new)}" for key in changes]
    notes = [f"Here {key} stays {now.described(key, layers)}, which comes first." for key in hidden]
    return [line.removesuffix(f" ({scope})") for line in lines], notes


def save(project: Project, changes: Json, scope: str = USER) -> Preview:
    """Saves all of the changes or none, as one step for `undo`."""
    with undo_log.lock():
        done = preview(project, changes, scope)
        if done.after:
            undo_log.write_undoably(project, scope, done.before, done.after)
        return done


def preview_undo(project: Project) -> Preview:
    """A key that has been edited by hand since the save is left as it is."""
    found = undo_log.last(project)
    if found is None:
        raise EnsembraError("There is no saved change to undo.")
    scope, before, after = found
    held = Configuration(project, True if scope == PROJECT else None).layers[scope]
    edited = [key for key in before if held.get(key) != after.get(key)]
    done = preview(
        project, {key: value for key, value in before.items() if key not in edited}, scope
    )
    return done._replace(
        notes=[*done.notes, *(f"{key} was edited since, and stays." for key in edited)]
    )


def undo(project: Project) -> Preview:
    with undo_log.lock():
        done = preview_undo(project)
        if done.after:
            undo_log.write(project, done.scope, done.after)
        undo_log.forget_last(project)
        return done
