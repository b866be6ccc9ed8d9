"""A project's own settings, presets and prompts apply only as the user last accepted them."""

from __future__ import annotations

import hashlib
import os

from ensembra.store import grants
from ensembra.store.files import MAX_FILE
from ensembra.store.project import Project


def listed(project: Project, folder: str, suffix: str) -> list[str]:
    path = project.own(folder)
    names = sorted(os.listdir(path)) if os.path.isdir(path) else []
    return [project.own(folder, name) for name in names if name.lower().endswith(suffix) and name[0] != "."]


def own_files(project: Project) -> list[str]:
    paths = [
        project.own("config.json"),
        *listed(project, "presets", ".json"),
        *listed(project, "agents", ".md"),
    ]
    return list(filter(os.path.isfile, paths))


def fingerprint(project: Project) -> str:
    digest = hashlib.sha256()
    for path in own_files(project):
        with open(path, "rb") as file:
            digest.update(os.fsencode(project.relative(path)) + hashlib.sha256(file.read(MAX_FILE + 1)).digest())
    return digest.hexdigest()[:24]


def accepted(project: Project) -> bool | None:
    """None when there is something to ask about."""
    return grants.answers(project, grants.TRUST).get(fingerprint(project)) if own_files(project) else True


def accept(project: Project) -> None:
    grants.record(project, grants.TRUST, fingerprint(project), True)
