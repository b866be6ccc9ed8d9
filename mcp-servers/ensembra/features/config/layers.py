"""The settings as they stand, with the source of each value."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.features.config import conflicts, value_text
from ensembra.features.config.value_text import Value
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.store.config import settings
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project

NOT_ACCEPTED = (
    "This project's own Ensembra files are not in use. Read them, then run "
    "`ensembra allow project`."
)
DEFAULT = "default"  # the weakest source
LEVEL = "reuse.level"
DEVICES = "reuse.devices"
CUSTOM = "custom"  # the level at which the devices are listed

Layers = dict[str, Json]  # by source, weakest first, the values that it gives


class InEffect(NamedTuple):
    value: Value
    source: str  # default, user, project or option


class LayeredSettings(Configuration):
    """A configuration that keeps its sources apart. Every file is read when it is made.

    A method that takes `layers` answers for those in place of the ones that were read.
    """

    def __init__(self, project: Project, trusted: bool | None = None) -> None:
        super().__init__(project, trusted)
        default_presets = conflicts.default_presets(self.presets)
        self.layers: Layers = settings.layers(project, self.roles, self.trusted)
        self.known = settings.expanded(self.roles)
        self.known["preset"] = self.known["preset"]._replace(choices=default_presets)

    @classmethod
    def for_editing(cls, project: Project, scope: str) -> LayeredSettings:
        """Returns the settings with this scope's file among them, even if it is not accepted."""
        return cls(project, trusted=True) if scope == settings.PROJECT else cls(project)

    def lookup(self, key: str, layers: Layers | None = None) -> InEffect:
        layers = layers or self.layers
        if key == DEVICES:
            level = self.lookup(LEVEL, layers)
            if level.value != CUSTOM:
                return InEffect(reuse.LEVELS[str(level.value)], level.source)
        for source in reversed(layers):
            if key in layers[source]:
                return InEffect(layers[source][key], source)
        return InEffect(self.known[key].default, DEFAULT)

    def is_set(self, key: str) -> bool:
        return self.lookup(key).source != DEFAULT

    def described(self, key: str, layers: Layers | None = None) -> str:
        """Returns a value with its source, such as `80% (user)`."""
        value, source = self.lookup(key, layers)
        return f"{value_text.shown(self.known[key], value)} ({source})"

    def conflicts(self, layers: Layers | None = None) -> list[str]:
        return conflicts.among(settings.merged(layers or self.layers), self.roles, self.presets)

    def problems(self) -> list[str]:
        """Returns what the user should hear of before changing anything."""
        found = self.conflicts() + settings.misnamed(self.project)
        if not self.trusted:
            found.append(NOT_ACCEPTED)
        return found

    def changed(self, scope: str, changes: Json) -> Layers:
        """Returns the layers as they would be with these changes saved in one scope."""
        values = {**self.layers[scope], **changes}
        kept = {key: value for key, value in values.items() if value is not None}
        return {**self.layers, scope: kept}
