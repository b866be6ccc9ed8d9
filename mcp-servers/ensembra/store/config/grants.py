"""What the user has allowed for one project. It is kept with the user, where no clone can write."""

from __future__ import annotations

from ensembra.errors import EnsembraError
from ensembra.store.files import Lock, read_object, write_object
from ensembra.store.project import Project

DESTINATIONS, CHECKS, TRUST = "destinations", "checks", "trust"


def _load(project: Project) -> dict[str, dict[str, bool]]:
    path = project.private("grants.json")
    stored = read_object(path)
    kinds = {kind: stored.get(kind, {}) for kind in (DESTINATIONS, CHECKS, TRUST)}
    for kind, answers in kinds.items():
        if not isinstance(answers, dict) or not all(
            isinstance(value, bool) for value in answers.values()
        ):
            raise EnsembraError(
                f"{path}: {kind} must map names to true or false. Fix the file or remove it."
            )
    return kinds


def answers(project: Project, kind: str) -> dict[str, bool]:
    """True is allowed and False is refused for good. Anything absent has not been asked."""
    return _load(project)[kind]


def allowed(project: Project, kind: str) -> list[str]:
    return [name for name, yes in answers(project, kind).items() if yes]


def record(project: Project, kind: str, name: str, answer: bool | None) -> None:
    """None forgets the answer."""
    with Lock(project.private("grants.lock")):
        kinds = _load(project)
        if kind == TRUST:  # only the files as they are now
            kinds[kind].clear()
        kinds[kind].pop(name, None)
        if answer is not None:
            kinds[kind][name] = answer
        write_object(project.private("grants.json"), {"project": project.root, **kinds})
