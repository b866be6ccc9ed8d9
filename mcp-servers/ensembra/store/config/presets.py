"""Presets: who sits, which rounds are held, who audits and what is written."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from ensembra import json_schema
from ensembra.errors import EnsembraError, unknown
from ensembra.json_schema import Json
from ensembra.pipeline.model.table import APPROVALS
from ensembra.pipeline.request.triage import NO_TEAM
from ensembra.store.config import trust
from ensembra.store.config.declarations import DOCUMENTS, NON_SPECIALISTS
from ensembra.store.config.settings import REMARKS
from ensembra.store.files import blaming, read_object
from ensembra.store.project import Project, bundled

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Preset

MAX_ITEMS, MAX_LINE = 20, 1_000
_BLANK: Json = {
    "description": "",
    "mode": "change",
    "seats": [],
    "rounds": ["R1"],
    "auditors": [],
    "documents": ["task"],
    "checks": [],
    "approve": [],
    "prove": False,
    "riskiest_first": False,
    "private": False,
}
# For each mode, the fields that it never reads. A file that fills one in expects something that will not happen.
_UNUSED = {
    "change": (),
    "analysis": ("auditors", "checks"),
    "review": ("seats", "rounds"),
    "handover": ("auditors", "checks"),
}
MODES = tuple(_UNUSED)


def _built_in() -> dict[str, str]:
    folder = bundled("presets")
    return {
        name[:-5]: os.path.join(folder, name)
        for name in sorted(os.listdir(folder))
        if name.endswith(".json")
    }


def names(project: Project) -> list[str]:
    """Includes the project's, accepted or not: a name alone can do no harm."""
    own = (
        os.path.basename(path)[:-5].lower() for path in trust.listed(project, "presets", ".json")
    )
    return list(dict.fromkeys([*_built_in(), *own]))


def load(project: Project, roles: Iterable[str], trusted: bool) -> dict[str, Preset]:
    """A project's file changes only the fields that it gives, in the preset it is named for or `extends`."""
    specialists = [role for role in roles if role not in NON_SPECIALISTS]
    presets = {
        name: {**_BLANK, **read_object(path), "name": name} for name, path in _built_in().items()
    }
    paths = trust.named(project, "presets", ".json") if trusted else {}
    waiting = {name: read_object(path) for name, path in paths.items()}
    while waiting:
        bases = {
            name: str(fields.get("extends", name)).strip().lower()
            for name, fields in waiting.items()
        }
        ready = [name for name, base in bases.items() if base == name or base not in waiting]
        if not ready:
            raise EnsembraError(
                f"{paths[min(waiting)]}: extends leads round in a circle. Extend a built-in preset."
            )
        for name in ready:
            with blaming(paths[name]):
                presets[name] = _built(name, bases[name], waiting.pop(name), presets, specialists)
    return cast("dict[str, Preset]", presets)


def _built(
    name: str, base: str, fields: Json, presets: dict[str, Json], specialists: list[str]
) -> Json:
    if name in ("auto", NO_TEAM):
        raise EnsembraError(f"{name!r} has another meaning in triage. Rename the file.")
    if "extends" in fields and base not in presets:
        raise unknown("extends value", base, presets)
    if str(fields.get("name", name)).lower() != name:
        raise EnsembraError(f"name differs from the file's name, {name!r}. Make them agree.")
    given = {
        field: _value(field, value, specialists)
        for field, value in fields.items()
        if field not in ("extends", "name") and not field.startswith(REMARKS)
    }
    preset = {**presets.get(base, _BLANK), **given, "name": name}
    if given.get("riskiest_first") and "private" not in given:
        preset["private"] = True  # somebody who looks at the riskiest files expects to find holes
    mode = preset["mode"]
    if name in presets and mode != presets[name]["mode"]:
        raise EnsembraError(
            f"mode must stay {presets[name]['mode']!r} in {name}. For another, make a new preset."
        )
    for field in _UNUSED[mode]:
        if given.get(field):
            raise EnsembraError(f"{field} has no effect in mode {mode!r}. Remove it.")
        preset[field] = []
    if mode != "change" and "rounds" not in given:
        preset["rounds"] = preset["rounds"][:1]
    needed = ["task", "handover"] if mode == "handover" else ["task"]
    preset["documents"] = list(dict.fromkeys([*needed, *preset["documents"]]))
    _check_stages(preset)
    return preset


def _value(field: str, value: Any, specialists: list[str]) -> Any:
    if field not in _BLANK:
        raise unknown("field", field, [*_BLANK, "extends"])
    kinds = {
        str: json_schema.text(),
        list: json_schema.many(json_schema.text(), most=MAX_ITEMS),
        bool: json_schema.flag(),
    }
    value = json_schema.conform(value, kinds[type(_BLANK[field])], field)
    if isinstance(value, bool):
        return value
    choices: dict[str, Iterable[str]] = {
        "mode": MODES,
        "seats": specialists,
        "auditors": specialists,
        "rounds": ("R1", "R2"),
        "documents": DOCUMENTS,
        "approve": APPROVALS,
    }
    items = [
        _item(field, item.strip(), choices.get(field))
        for item in (value if isinstance(value, list) else [value])
    ]
    for item in items:
        if items.count(item) > 1:
            raise EnsembraError(f"{field} names {item[:60]!r} twice. Keep one.")
    return items if isinstance(value, list) else items[0]


def _item(field: str, text: str, choices: Iterable[str] | None) -> str:
    if choices is None:
        text = " ".join(text.split()) if field == "description" else text
        # The user approves a check by reading it, so nothing in it may be hidden.
        if len(text) > MAX_LINE or (field == "checks" and not (text and text.isprintable())):
            raise EnsembraError(
                f"{field} takes plain lines of 1 to {MAX_LINE:,} characters. Shorten or retype it."
            )
        return text
    spelled = {choice.lower(): choice for choice in choices}
    if text.lower() in NON_SPECIALISTS and field in ("seats", "auditors"):
        raise EnsembraError(
            f"{field} takes specialists only, and {text} is called anyway. Remove it."
        )
    if text.lower() not in spelled:
        raise unknown(f"{field} value", text, choices)
    return spelled[text.lower()]


def _check_stages(preset: Json) -> None:
    mode, rounds = preset["mode"], preset["rounds"]
    if mode != "review" and not preset["seats"]:
        raise EnsembraError("seats is empty. Name at least one role, or give `extends`.")
    if mode != "review" and rounds != ["R1"] and (mode, rounds) != ("change", ["R1", "R2"]):
        raise EnsembraError('rounds must be ["R1"] or, in mode "change", ["R1", "R2"].')
    reached = ["gather", *map(str.lower, rounds)]
    reached += {"change": ["plan", "audit", "final"], "review": ["audit", "final"]}.get(mode, [])
    for stage in preset["approve"]:
        if stage not in reached:
            raise EnsembraError(
                f"approve names {stage}, a stage that this preset lacks. It has: {', '.join(reached)}."
            )
