"""Presets: who sits, which rounds are held, who audits and what is written."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ensembra.errors import EnsembraError, unknown
from ensembra.pipeline import shapes
from ensembra.pipeline.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE, Json
from ensembra.pipeline.table import APPROVALS
from ensembra.store import trust
from ensembra.store.agents import NAME
from ensembra.store.declared import DOCUMENTS
from ensembra.store.files import read_object
from ensembra.store.project import Project, bundled

MODES = ("change", "analysis", "review", "handover")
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
}


def _paths(project: Project, trusted: bool) -> list[str]:
    folder = bundled("presets")
    own = trust.listed(project, "presets", ".json") if trusted else []
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".json")] + own


def _name(path: str) -> str:
    return os.path.basename(path)[: -len(".json")].lower()


def names(project: Project) -> list[str]:
    """Includes the project's, accepted or not: a name alone can do no harm."""
    return list(dict.fromkeys(map(_name, _paths(project, trusted=True))))


def load(project: Project, roles: Iterable[str], trusted: bool) -> dict[str, Json]:
    """A project's file changes only the fields that it gives, in the preset it is named for or `extends`."""
    specialists = [role for role in roles if role not in (FINAL_AUDITOR, ORCHESTRATOR, SCRIBE)]
    presets: dict[str, Json] = {}
    for path in _paths(project, trusted):
        name, fields = _name(path), read_object(path)
        try:
            if not re.fullmatch(NAME, name):
                raise EnsembraError("name the file after its preset, in letters, digits and hyphens.")
            base = fields.pop("extends", name)
            if base != name and base not in list(presets):
                raise unknown("extends value", str(base), presets)
            presets[name] = {**_checked({**presets.get(base, _BLANK), **fields}, specialists), "name": name}
        except EnsembraError as error:
            raise EnsembraError(f"{path}: {error}") from None
    return presets


def _checked(fields: Json, specialists: list[str]) -> Json:
    for field in fields:
        if field not in (*_BLANK, "name"):
            raise unknown("field", field, [*_BLANK, "extends"])
    words = shapes.many(shapes.text(), most=30)
    kinds = {str: shapes.text(), list: words, bool: shapes.flag()}
    preset = {field: shapes.conform(fields[field], kinds[type(blank)], field) for field, blank in _BLANK.items()}
    choices: dict[str, Iterable[str]] = {
        "mode": MODES,
        "seats": specialists,
        "auditors": specialists,
        "rounds": ("R1", "R2"),
        "documents": DOCUMENTS,
        "approve": APPROVALS,
    }
    for field, known in choices.items():
        values = preset[field] if isinstance(preset[field], list) else [preset[field]]
        for value in values:
            if value not in known:
                raise unknown(f"{field} value", value, known)
            if values.count(value) > 1:
                raise EnsembraError(f"{field} names {value!r} twice. Keep one.")
    if preset["mode"] != "review" and not preset["seats"]:
        raise EnsembraError("seats is empty. Name at least one role, or give `extends`.")
    return preset
