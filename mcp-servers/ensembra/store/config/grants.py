"""What the user has allowed for one project. It is kept with the user, where no clone can write."""

from __future__ import annotations

from typing import Literal

from ensembra.errors import EnsembraError
from ensembra.store.files import Lock, read_object, write_object
from ensembra.store.project import Project

GrantKind = Literal["destinations", "checks", "trust"]
DESTINATIONS: GrantKind = "destinations"  # where the project's code may be sent
CHECKS: GrantKind = "checks"  # the exact commands that may be run
TRUST: GrantKind = "trust"  # the fingerprint of the project's own settings, presets and prompts


def answers(project: Project, kind: GrantKind) -> dict[str, bool]:
    """Returns True for what is allowed and False for what is refused for good, by name.

    Anything absent has not been asked.
    """
    return _load(project)[kind]


def allowed(project: Project, kind: GrantKind) -> list[str]:
    return [name for name, is_allowed in answers(project, kind).items() if is_allowed]


def record(project: Project, kind: GrantKind, name: str, answer: bool | None) -> None:
    """Stores the user's answer or, for None, forgets it."""
    with Lock(project.private("grants.lock")):
        by_kind = _load(project)
        if kind == TRUST:  # only the files as they are now
            by_kind[kind].clear()
        by_kind[kind].pop(name, None)
        if answer is not None:
            by_kind[kind][name] = answer
        write_object(project.private("grants.json"), {"project": project.root, **by_kind})


def _load(project: Project) -> dict[str, dict[str, bool]]:
    path = project.private("grants.json")
    stored = read_object(path)
    by_kind: dict[str, dict[str, bool]] = {}
    for kind in (DESTINATIONS, CHECKS, TRUST):
        by_kind[kind] = stored.get(kind, {})
        if not _holds_only_flags(by_kind[kind]):
            raise EnsembraError(
                "damaged-grants",
                f"{path}: {kind} must map names to true or false. Fix the file or remove it.",
            )
    return by_kind


def _holds_only_flags(stored: object) -> bool:
    return isinstance(stored, dict) and all(isinstance(value, bool) for value in stored.values())
