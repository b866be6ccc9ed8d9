"""A project's own settings, presets and prompts apply only as the user last accepted them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.errors import EnsembraError
from ensembra.store.config import grants
from ensembra.store.files import MAX_FILE, is_missaved, names_meant_to_be_read
from ensembra.store.project import Project

MAX_FILES = 100
_NAME = r"[a-z][a-z0-9-]{0,39}"
_FINGERPRINT_LENGTH = 24


def listed(project: Project, folder: str, suffix: str) -> list[str]:
    """Returns the paths of the project's roles or presets, however they are named."""
    names = [name for name in _file_names(project, folder) if name.lower().endswith(suffix)]
    if len(names) > MAX_FILES:
        raise EnsembraError(
            "too-many-own-files",
            f"{project.own(folder)} holds over {MAX_FILES} {suffix} files. Remove some.",
        )
    return [project.own(folder, name) for name in names]


def named(project: Project, folder: str, suffix: str) -> dict[str, str]:
    """Returns the path of each of the project's roles or presets, by the name its file gives it."""
    _refuse_missaved(project, folder, suffix)
    paths: dict[str, str] = {}
    for path in listed(project, folder, suffix):
        name = os.path.basename(path).lower().removesuffix(suffix)
        if not re.fullmatch(_NAME, name):
            raise EnsembraError(
                "bad-file-name",
                f"{path}: name the file in up to 40 letters, digits and hyphens, a letter first.",
            )
        if name in paths:
            raise EnsembraError(
                "given-twice", f"{path} and {paths[name]} both define {name}. Keep one."
            )
        paths[name] = path
    return paths


def _file_names(project: Project, folder: str) -> list[str]:
    return names_meant_to_be_read(project.own(folder))


def _refuse_missaved(project: Project, folder: str, suffix: str) -> None:
    for name in _file_names(project, folder):
        if is_missaved(name, suffix):
            raise EnsembraError(
                "wrong-file-type",
                f"{project.own(folder, name)}: only {suffix} files are read here. Rename or move "
                "it.",
            )


def own_files(project: Project) -> list[str]:
    """Returns the paths of the files that the user is asked to accept."""
    paths = [
        project.own("config.json"),
        *listed(project, "presets", ".json"),
        *listed(project, "agents", ".md"),
    ]
    return list(filter(os.path.isfile, paths))


def fingerprint(project: Project) -> str:
    """Returns a hash of the names and contents of the project's own files."""
    return _fingerprint_of(_digests(project))


def accepted(project: Project) -> bool | None:
    """Returns whether the user accepts the files as they are, or None if that must be asked."""
    return _users_answer(project, _digests(project))


def accept(project: Project) -> None:
    grants.record(project, grants.TRUST, fingerprint(project), True)


@contextmanager
def editing(project: Project, path: str, content: bytes) -> Iterator[None]:
    """Carries an acceptance over the user's own edit of one file.

    It is carried over nothing else that changes meanwhile.
    """
    digests = _digests(project)
    yield
    if _users_answer(project, digests):
        digests[project.relative(path)] = hashlib.sha256(content).digest()
        grants.record(project, grants.TRUST, _fingerprint_of(digests), True)


def _digests(project: Project) -> dict[str, bytes]:
    digests = {}
    for path in own_files(project):
        with open(path, "rb") as file:
            digests[project.relative(path)] = hashlib.sha256(file.read(MAX_FILE + 1)).digest()
    return digests


def _fingerprint_of(digests: dict[str, bytes]) -> str:
    joined = b"".join(os.fsencode(name) + digests[name] for name in sorted(digests))
    return hashlib.sha256(joined).hexdigest()[:_FINGERPRINT_LENGTH]


def _users_answer(project: Project, digests: dict[str, bytes]) -> bool | None:
    if not digests:
        return True
    return grants.answers(project, grants.TRUST).get(_fingerprint_of(digests))
