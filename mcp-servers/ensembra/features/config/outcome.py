"""What a subcommand or the picker comes to. `ensembra config --json` prints it."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from ensembra.features.config.changes import Preview
from ensembra.features.config.value_text import Value

if TYPE_CHECKING:
    from ensembra.features.checks import Row
    from ensembra.pipeline.model.records import Preset, Role


class Entry(TypedDict):
    key: str
    value: Value
    source: str


class ChangedKey(TypedDict):
    key: str
    before: Value | None  # None where the file does not have the key
    after: Value | None


class Outcome(TypedDict, total=False):
    say: str  # for the user, and always there

    # From a change or an undo:
    saved: bool
    scope: str
    path: str
    changes: list[ChangedKey]

    # From `get`:
    key: str
    value: Value
    source: str

    # From `list`:
    settings: list[Entry]
    problems: list[str]

    # From `checks`:
    checks: list[Row]

    # From `check`, about the project's own files:
    accepted: bool
    roles: dict[str, Role]
    presets: dict[str, Preset]


def of_save(done: Preview) -> Outcome:
    return _of_change(done, "Saved in", saved=bool(done.after))


def of_undo(done: Preview) -> Outcome:
    return _of_change(done, "Undone in", saved=bool(done.after))


def of_dry_run(preview: Preview) -> Outcome:
    return _of_change(preview, "Would change", saved=False)


def _of_change(done: Preview, opening: str, saved: bool) -> Outcome:
    head = f"{opening} {done.path}:" if done.after else f"Nothing to change in {done.path}."
    return {
        "say": "\n".join([head, *(f"  {line}" for line in done.lines), *done.notes]),
        "saved": saved,
        "scope": done.scope,
        "path": done.path,
        "changes": [
            {"key": key, "before": done.before[key], "after": value}
            for key, value in done.after.items()
        ],
    }
