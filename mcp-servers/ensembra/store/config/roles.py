"""The roles and their prompts: the plugin's, and those that a project adds or extends."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ensembra.errors import EnsembraError, unknown
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.store.config import trust
from ensembra.store.config.declarations import CLAUDE_MODELS
from ensembra.store.files import blaming, read_text
from ensembra.store.project import Project, bundled

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Role

MAX_FIELD_LINES = 200
MAX_PROMPT = 12_000  # it goes whole into every brief, also for a local model with a small window
# All but `model` are there so that a Claude Code agent file can be copied in. They change nothing.
_FIELDS = ("name", "description", "model", "tools", "color")


def load(project: Project, trusted: bool) -> dict[str, Role]:
    """By role: `model`, the plugin's `prompt` (empty for a new role) and the project's `extra` text."""
    roles: dict[str, Role] = {}
    for name in sorted(os.listdir(bundled("agents"))):
        if name.endswith(".md"):
            fields, body = split(os.path.join(bundled("agents"), name))
            roles[name[:-3]] = {"model": fields["model"], "prompt": body, "extra": ""}
    for role, path in trust.named(project, "agents", ".md").items() if trusted else ():
        fields, body = split(path)
        with blaming(path):
            roles[role] = _extended(
                role, roles.get(role, {"model": "sonnet", "prompt": "", "extra": ""}), fields, body
            )
    return roles


def default_model(role: str) -> str:
    return split(os.path.join(bundled("agents"), f"{role}.md"))[0]["model"]


def split(path: str) -> tuple[dict[str, str], str]:
    """The `name: value` lines between two `---` lines, if the file starts with them, and the rest."""
    text = read_text(path).strip()
    if "\0" in text:
        raise EnsembraError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    first, *lines = text.split("\n")
    if first.strip() != "---":
        return {}, text
    end = next((number for number, line in enumerate(lines) if line.strip() == "---"), None)
    with blaming(path):
        if end is None:
            raise EnsembraError(
                "the `---` at the top is never closed. Add a `---` line after the fields."
            )
        if end > MAX_FIELD_LINES:
            raise EnsembraError(
                f"the fields take over {MAX_FIELD_LINES} lines. Close them with `---` before the prompt."
            )
        return _fields(lines[:end]), "\n".join(lines[end + 1 :]).strip()


def _fields(lines: list[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    name, margin = "", len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    for line in lines:
        if name and line[margin : margin + 1] in " \t-":  # more of a long value or a list
            fields[name] += f" {line.strip()}"
            continue
        name, colon, value = line.partition(":")
        name = name.strip().lower()
        if not colon:
            raise EnsembraError(f"expected `field: value` or a closing `---`, not {line[:40]!r}.")
        if name in fields:
            raise EnsembraError(f"the field {name[:40]!r} is given twice. Keep one.")
        fields[name] = value.partition(" #")[0]
    return {name: value.strip().strip("\"'“”‘’") for name, value in fields.items()}


def _extended(role: str, base: Role, fields: dict[str, str], body: str) -> Role:
    for name in fields:
        if name not in _FIELDS:
            raise unknown("field", name, _FIELDS)
    if "-".join(fields.get("name", role).lower().split()) != role:
        raise EnsembraError(
            f"name is {fields['name'][:60]!r}, and the file is named for {role!r}. Make them agree."
        )
    model = fields.get("model", "").lower()
    if model not in ("", "inherit", *CLAUDE_MODELS):
        raise unknown("model", model, CLAUDE_MODELS)
    if model == "opus" and role != FINAL_AUDITOR:
        raise EnsembraError("model: opus is for the final auditor only. Choose sonnet or haiku.")
    if not body and not (base["prompt"] and model):
        raise EnsembraError("there is no prompt. Write what this role looks for, below the fields.")
    if len(body) > MAX_PROMPT:
        raise EnsembraError(f"the prompt is over {MAX_PROMPT:,} characters. Shorten it.")
    return {**base, "model": model if model in CLAUDE_MODELS else base["model"], "extra": body}
