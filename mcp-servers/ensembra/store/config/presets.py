"""Presets: who sits, which rounds are held, who audits and what is written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, cast

from ensembra import json_schema
from ensembra.errors import EnsembraError, InvalidAnswer, unknown
from ensembra.json_schema import Json
from ensembra.pipeline.model.modes import CHANGE, MODES, Mode
from ensembra.pipeline.model.table import APPROVALS
from ensembra.pipeline.request.triage import NO_TEAM
from ensembra.store.config import trust
from ensembra.store.config.declarations import DOCUMENTS, NON_SPECIALISTS
from ensembra.store.files import COMMENT_MARKS, blaming, read_object
from ensembra.store.project import Project, bundled_files

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Preset

MAX_ITEMS = 20
MAX_LINE = 1_000
_ROUNDS = ["R1", "R2"]
_ROLE_FIELDS = ("seats", "auditors")
_BLANK: Preset = {
    "description": "",
    "mode": CHANGE.name,
    "seats": [],
    "rounds": ["R1"],
    "auditors": [],
    "documents": ["task"],
    "checks": [],
    "approve": [],
    "prove": False,
    "riskiest_first": False,
    "private": False,
    "name": "",
}
_SCHEMA_OF_TYPE = {
    str: json_schema.text(),
    list: json_schema.many(json_schema.text(), most=MAX_ITEMS),
    bool: json_schema.flag(),
}
# The fields that a file may change, each with the schema of its value.
_SCHEMAS = {
    field: _SCHEMA_OF_TYPE[type(value)] for field, value in _BLANK.items() if field != "name"
}


def names(project: Project) -> list[str]:
    """Returns every preset's name, accepted or not: a name alone can do no harm."""
    paths = trust.listed(project, "presets", ".json")
    own = [os.path.basename(path).lower().removesuffix(".json") for path in paths]
    return list(dict.fromkeys([*bundled_files("presets", ".json"), *own]))


def load(project: Project, roles: Iterable[str], trusted: bool) -> dict[str, Preset]:
    """Returns the presets by name. The project's files count only if it is trusted.

    Such a file changes only the fields that it gives, in the preset it is named for or `extends`.
    """
    presets = {
        name: _with_fields(_BLANK, read_object(path), name)
        for name, path in bundled_files("presets", ".json").items()
    }
    if trusted:
        specialists = [role for role in roles if role not in NON_SPECIALISTS]
        _add_own(presets, trust.named(project, "presets", ".json"), specialists)
    return presets


def _with_fields(base: Preset, fields: Json, name: str) -> Preset:
    """Returns a copy of `base` with these fields, which are the plugin's or have been checked."""
    return cast("Preset", {**base, **fields, "name": name})


def _add_own(presets: dict[str, Preset], paths: dict[str, str], specialists: list[str]) -> None:
    """Adds the project's presets, each after the one that it extends."""
    waiting = {name: read_object(path) for name, path in paths.items()}
    while waiting:
        bases = {name: _base_name(name, fields) for name, fields in waiting.items()}
        ready = [name for name, base in bases.items() if base == name or base not in waiting]
        if not ready:
            raise EnsembraError(
                "circular-extends",
                f"{paths[min(waiting)]}: extends leads round in a circle. Extend a built-in "
                "preset.",
            )
        for name in ready:
            with blaming(paths[name]):
                presets[name] = _from_file(name, waiting.pop(name), presets, specialists)


def _base_name(name: str, fields: Json) -> str:
    return str(fields.get("extends", name)).strip().lower()


def _from_file(
    name: str, fields: Json, presets: dict[str, Preset], specialists: list[str]
) -> Preset:
    """Returns the preset that a project's file describes, or raises the file's first fault."""
    _check_names(name, fields, presets)
    base = presets.get(_base_name(name, fields), _BLANK)
    given: Json = {
        field: _checked_value(field, value, specialists)
        for field, value in fields.items()
        if field not in ("extends", "name") and not field.startswith(COMMENT_MARKS)
    }
    mode = MODES[given.get("mode", base["mode"])]
    if name in presets and mode.name != presets[name]["mode"]:
        raise EnsembraError(
            "preset-changes-mode",
            f"mode must stay {presets[name]['mode']!r} in {name}. For another, make a new preset.",
        )
    for field in _unused_fields(mode):
        if given.get(field):
            raise EnsembraError(
                "field-without-effect", f"{field} has no effect in mode {mode.name!r}. Remove it."
            )
        given[field] = []
    if given.get("riskiest_first"):  # who looks at the riskiest files expects to find holes
        given.setdefault("private", True)
    if not mode.edits:
        given.setdefault("rounds", base["rounds"][:1])
    preset = _with_fields(base, given, name)
    always_written = ["task", "handover"] if mode.hands_over else ["task"]
    preset["documents"] = list(dict.fromkeys([*always_written, *preset["documents"]]))
    if mode.seat_call:
        _check_deliberation(preset, mode)
    _check_approvals(preset, mode)
    return preset


def _check_names(name: str, fields: Json, presets: dict[str, Preset]) -> None:
    if name in ("auto", NO_TEAM):
        raise EnsembraError(
            "reserved-preset-name", f"{name!r} has another meaning in triage. Rename the file."
        )
    base = _base_name(name, fields)
    if "extends" in fields and base not in presets:
        raise unknown("extends value", base, presets)
    if str(fields.get("name", name)).lower() != name:
        raise EnsembraError(
            "name-differs-from-file",
            f"name differs from the file's name, {name!r}. Make them agree.",
        )


def _unused_fields(mode: Mode) -> list[str]:
    """Returns the fields that a mode never reads. Who fills one in expects what will not happen."""
    unused = []
    if not mode.seat_call:
        unused += ["seats", "rounds"]
    if not mode.audits:
        unused += ["auditors", "checks"]
    return unused


def _checked_value(field: str, value: object, specialists: list[str]) -> bool | str | list[str]:
    """Returns a field's value, trimmed and with each choice in its own spelling."""
    if field not in _SCHEMAS:
        raise unknown("field", field, [*_SCHEMAS, "extends"])
    try:
        typed: bool | str | list[str] = json_schema.conform(value, _SCHEMAS[field], field)
    except InvalidAnswer as error:
        raise EnsembraError("wrong-type", str(error)) from None
    if isinstance(typed, bool):
        return typed
    if isinstance(typed, str):
        return _checked_item(field, typed, specialists)
    items = [_checked_item(field, item, specialists) for item in typed]
    for item in items:
        if items.count(item) > 1:
            raise EnsembraError("given-twice", f"{field} names {item[:60]!r} twice. Keep one.")
    return items


def _checked_item(field: str, text: str, specialists: list[str]) -> str:
    text = text.strip()
    if field == "description":
        return _checked_line(field, " ".join(text.split()))
    if field == "checks":
        return _checked_line(field, text)
    if field in _ROLE_FIELDS and text.lower() in NON_SPECIALISTS:
        raise EnsembraError(
            "not-a-specialist",
            f"{field} takes specialists only, and {text} is called anyway. Remove it.",
        )
    choices = _choices(field, specialists)
    for choice in choices:
        if choice.lower() == text.lower():
            return choice
    raise unknown(f"{field} value", text, choices)


def _checked_line(field: str, text: str) -> str:
    # The user approves a check by reading it, so nothing in it may be hidden.
    is_unreadable_check = field == "checks" and not (text and text.isprintable())
    if len(text) > MAX_LINE or is_unreadable_check:
        raise EnsembraError(
            "not-a-plain-line",
            f"{field} takes plain lines of 1 to {MAX_LINE:,} characters. Shorten or retype it.",
        )
    return text


def _choices(field: str, specialists: list[str]) -> Sequence[str]:
    by_field: dict[str, Sequence[str]] = {
        "mode": [name for name, mode in MODES.items() if mode.has_preset],
        "seats": specialists,
        "auditors": specialists,
        "rounds": _ROUNDS,
        "documents": DOCUMENTS,
        "approve": list(APPROVALS),
    }
    return by_field[field]


def _check_deliberation(preset: Preset, mode: Mode) -> None:
    if not preset["seats"]:
        raise EnsembraError(
            "no-seats", "seats is empty. Name at least one role, or give `extends`."
        )
    possible = [["R1"], _ROUNDS] if mode.edits else [["R1"]]
    if preset["rounds"] not in possible:
        raise EnsembraError(
            "impossible-rounds", 'rounds must be ["R1"] or, in mode "change", ["R1", "R2"].'
        )


def _check_approvals(preset: Preset, mode: Mode) -> None:
    reached = ["gather", *map(str.lower, preset["rounds"])]
    if mode.edits:
        reached.append("plan")
    if mode.audits:
        reached += ["audit", "final"]
    for stage in preset["approve"]:
        if stage not in reached:
            raise EnsembraError(
                "stage-not-in-preset",
                f"approve names {stage}, a stage that this preset lacks. It has: "
                f"{', '.join(reached)}.",
            )
