"""A project's roles, settings and presets, loaded together under one decision about trust."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ensembra.json_schema import Json
from ensembra.store.config import roles, settings, trust
from ensembra.store.project import Project

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Preset, Role


class Configuration:
    """Each part is read when it is first used. The project's own files count only if trusted."""

    def __init__(self, project: Project, trusted: bool | None = None) -> None:
        self.project = project
        self.trusted = bool(trust.accepted(project)) if trusted is None else trusted

    @cached_property
    def roles(self) -> dict[str, Role]:
        return roles.load(self.project, self.trusted)

    @cached_property
    def settings(self) -> Json:
        return settings.load(self.project, self.roles, self.trusted)

    @cached_property
    def presets(self) -> dict[str, Preset]:
        from ensembra.store.config import presets  # here, since a scan or a report needs none

        return presets.load(self.project, self.roles, self.trusted)

    def check(self) -> None:
        """Reads every part now, and so raises the first fault in any of the files."""
        _ = self.settings
        _ = self.presets
