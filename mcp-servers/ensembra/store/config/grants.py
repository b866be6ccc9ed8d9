"""What the user has allowed for one project. It is kept with the user, where no clone can write.

The worktrees of one repository share their answers.
"""

from __future__ import annotations

from typing import Literal

from ensembra.errors import EnsembraError
from ensembra.git import main_worktree, other_worktrees
from ensembra.store.files import Lock, read_object, write_object
from ensembra.store.project import Project, private

GrantKind = Literal["destinations", "checks", "trust", "probes"]
DESTINATIONS: GrantKind = "destinations"  # where the project's code may be sent
CHECKS: GrantKind = "checks"  # the exact commands that may be run
TRUST: GrantKind = "trust"  # the fingerprint of the project's own settings, presets and prompts
PROBES: GrantKind = "probes"  # auditors' scripts, in the sandbox; its one name is its own


def answers(project: Project, kind: GrantKind) -> dict[str, bool]:
    """Returns True for what is allowed and False for what is refused for good, by name.

    Anything absent has not been asked.
    """
    shared = _load(main_worktree(project.root))[kind]
    return {**shared, **_load(project.root)[kind]}  # in 0.1.0, each worktree had its own


def allowed(project: Project, kind: GrantKind) -> list[str]:
    return [name for name, is_allowed in answers(project, kind).items() if is_allowed]


def record(project: Project, kind: GrantKind, name: str, answer: bool | None) -> None:
    """Stores the user's answer or, for None, forgets it."""
    main = main_worktree(project.root)
    others = other_worktrees(project.root)
    # Trust is for the files as they are now, but those may differ from one worktree to the next.
    replaces_all = kind == TRUST and not (answer and others)
    _store(main, kind, name, answer, replaces_all)
    for root in (project.root, *others):
        if root != main and _load(root)[kind]:  # an answer from 0.1.0 would outrank this one
            _store(root, kind, name, None, replaces_all)


def _store(root: str, kind: GrantKind, name: str, answer: bool | None, replaces_all: bool) -> None:
    with Lock(private(root, "grants.lock")):
        by_kind = _load(root)
        if replaces_all:
            by_kind[kind].clear()
        by_kind[kind].pop(name, None)
        if answer is not None:
            by_kind[kind][name] = answer
        write_object(private(root, "grants.json"), {"project": root, **by_kind})


def _load(root: str) -> dict[str, dict[str, bool]]:
    path = private(root, "grants.json")
    stored = read_object(path)
    by_kind: dict[str, dict[str, bool]] = {}
    for kind in (DESTINATIONS, CHECKS, TRUST, PROBES):
        by_kind[kind] = stored.get(kind, {})
        if not _holds_only_flags(by_kind[kind]):
            raise EnsembraError(
                "damaged-grants",
                f"{path}: {kind} must map names to true or false. Fix the file or remove it.",
            )
    return by_kind


def _holds_only_flags(stored: object) -> bool:
    return isinstance(stored, dict) and all(isinstance(value, bool) for value in stored.values())
