"""The roles and their prompts: the plugin's, and those that a project adds or extends."""

from __future__ import annotations

import os
import re

from ensembra.errors import EnsembraError, unknown
from ensembra.pipeline.steps import FINAL_AUDITOR, Json
from ensembra.store import trust
from ensembra.store.declared import CLAUDE_MODELS
from ensembra.store.files import read_text
from ensembra.store.project import Project, bundled

NAME = r"[a-z][a-z0-9-]{0,39}"
_FIELDS = ("name", "description", "model", "tools")


def load(project: Project, trusted: bool) -> dict[str, Json]:
    """By role: `model`, the plugin's `prompt` (empty for a new role) and the project's `extra` text."""
    roles = {}
    for name in sorted(os.listdir(bundled("agents"))):
        if name.endswith(".md"):
            fields, body = split(os.path.join(bundled("agents"), name))
            roles[name[:-3]] = {"model": fields["model"], "prompt": body, "extra": ""}
    for path in trust.listed(project, "agents", ".md") if trusted else ():
        role = os.path.basename(path)[:-3].lower()
        fields, body = split(path)
        try:
            _check(role, fields, body)
        except EnsembraError as error:
            raise EnsembraError(f"{path}: {error}") from None
        base = roles.get(role, {"model": "sonnet", "prompt": ""})
        roles[role] = {**base, "model": fields.get("model", base["model"]), "extra": body}
    return roles


def default_model(role: str) -> str:
    return split(os.path.join(bundled("agents"), f"{role}.md"))[0]["model"]


def split(path: str) -> tuple[dict[str, str], str]:
    """The `name: value` lines between two `---` lines, if the file starts with them, and the rest."""
    first, *lines = read_text(path).strip().split("\n")
    if first.strip() != "---":
        return {}, "\n".join([first, *lines])
    fields: dict[str, str] = {}
    for number, line in enumerate(lines):
        if line.strip() == "---":
            return fields, "\n".join(lines[number + 1 :]).strip()
        name, colon, value = line.partition(":")
        if not line.strip() or line.startswith("#") or (fields and line[0] in " \t-"):
            continue  # a comment, or more of a long description or a list
        if not colon:
            raise EnsembraError(f"{path}: expected `field: value` or a closing `---`, not {line[:40]!r}.")
        fields[name.strip()] = value.partition(" #")[0].strip().strip("\"'")
    raise EnsembraError(f"{path}: the `---` at the top is never closed. Add a `---` line after the fields.")


def _check(role: str, fields: dict[str, str], body: str) -> None:
    if not re.fullmatch(NAME, role):
        raise EnsembraError("name the file after its role, in letters, digits and hyphens.")
    for name in fields:
        if name not in _FIELDS:
            raise unknown("field", name, _FIELDS)
    if fields.get("name", role).lower() != role:
        raise EnsembraError(f"name is {fields['name']!r}, and the file is named for {role!r}. Make them agree.")
    model = fields.get("model", "sonnet")
    if model not in CLAUDE_MODELS:
        raise unknown("model", model, CLAUDE_MODELS)
    if model == "opus" and role != FINAL_AUDITOR:
        raise EnsembraError("model: opus is for the final auditor only. Choose sonnet or haiku.")
    if not body:
        raise EnsembraError("there is no prompt. Write what this role looks for, below the fields.")
