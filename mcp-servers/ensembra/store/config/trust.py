"""A project's own settings, presets and prompts apply only as the user last accepted them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.errors import EnsembraError
from ensembra.store.config import grants
from ensembra.store.files import MAX_FILE
from ensembra.store.project import Project

MAX_FILES = 100
NAME = r"[a-z][a-z0-9-]{0,39}"
# What people save a role or a preset as by mistake. Passing over such a file would hide the mistake.
_MISSAVED = (".txt", ".markdown", ".yaml", ".yml", ".toml", ".jsonc", ".json5", ".json", ".md")


def _names(project: Project, folder: str) -> list[str]:
    path = project.own(folder)
    names = sorted(os.listdir(path)) if os.path.isdir(path) else []
    return [name for name in names if name[0] != "." and not name.lower().startswith("readme.")]


def listed(project: Project, folder: str, suffix: str) -> list[str]:
    names = [name for name in _names(project, folder) if name.lower().endswith(suffix)]
    if len(names) > MAX_FILES:
        raise EnsembraError(
            f"{project.own(folder)} holds over {MAX_FILES} {suffix} files. Remove some."
        )
    return [project.own(folder, name) for name in names]


def named(project: Project, folder: str, suffix: str) -> dict[str, str]:
    """The project's roles or presets: each one's file, by the name that the file gives it."""
    for name in _names(project, folder):
        if name.lower().endswith(_MISSAVED) and not name.lower().endswith(suffix):
            raise EnsembraError(
                f"{project.own(folder, name)}: only {suffix} files are read here. Rename or move it."
            )
    paths: dict[str, str] = {}
    for path in listed(project, folder, suffix):
        name = os.path.basename(path)[: -len(suffix)].lower()
        if not re.fullmatch(NAME, name):
            raise EnsembraError(
                f"{path}: name the file in up to 40 letters, digits and hyphens, a letter first."
            )
        if paths.setdefault(name, path) != path:
            raise EnsembraError(f"{path} and {paths[name]} both define {name}. Keep one.")
    return paths


def own_files(project: Project) -> list[str]:
    paths = [
        project.own("config.json"),
        *listed(project, "presets", ".json"),
        *listed(project, "agents", ".md"),
    ]
    return list(filter(os.path.isfile, paths))


def _digests(project: Project) -> dict[str, bytes]:
    digests = {}
    for path in own_files(project):
        with open(path, "rb") as file:
            digests[project.relative(path)] = hashlib.sha256(file.read(MAX_FILE + 1)).digest()
    return digests


def _combined(digests: dict[str, bytes]) -> str:
    return hashlib.sha256(
        b"".join(os.fsencode(name) + digests[name] for name in sorted(digests))
    ).hexdigest()[:24]


def _answer(project: Project, digests: dict[str, bytes]) -> bool | None:
    return grants.answers(project, grants.TRUST).get(_combined(digests)) if digests else True


def fingerprint(project: Project) -> str:
    return _combined(_digests(project))


def accepted(project: Project) -> bool | None:
    """None when there is something to ask about."""
    return _answer(project, _digests(project))


@contextmanager
def editing(project: Project, path: str, content: bytes) -> Iterator[None]:
    """Carries an acceptance over the user's own edit of one file, and over nothing else that changes meanwhile."""
    digests = _digests(project)
    yield
    if _answer(project, digests):
        digests[project.relative(path)] = hashlib.sha256(content).digest()
        grants.record(project, grants.TRUST, _combined(digests), True)


def accept(project: Project) -> None:
    grants.record(project, grants.TRUST, fingerprint(project), True)
