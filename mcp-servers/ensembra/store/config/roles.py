"""The roles and their prompts: the plugin's, and those that a project adds or extends."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ensembra.errors import EnsembraError, unknown
from ensembra.store import front_matter
from ensembra.store.config import trust, validate
from ensembra.store.config.declarations import CLAUDE_MODELS
from ensembra.store.files import blaming
from ensembra.store.project import Project, bundled_files

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Role

MAX_PROMPT = 12_000  # it goes whole into every brief, also for a local model with a small window
_FIELDS = ("name", "description", "model")
# These change nothing. They are known so that a Claude Code agent file can be copied in.
_CLAUDE_CODE_FIELDS = (
    "tools disallowedTools color effort maxTurns skills memory permissionMode hooks mcpServers "
    "background isolation initialPrompt omitClaudeMd"
)
_NO_ROLE = "team"  # this agent takes whichever role its brief gives it
_NEW_ROLE: Role = {"model": "sonnet", "prompt": "", "extra": ""}


def load(project: Project, trusted: bool) -> dict[str, Role]:
    """Returns the roles by name. The project's files count only if it is trusted."""
    agents = bundled_files("agents", ".md")
    roles = {name: _built_in(path) for name, path in agents.items() if name != _NO_ROLE}
    if trusted:
        for name, path in trust.named(project, "agents", ".md").items():
            document = front_matter.read(path)
            with blaming(path):
                roles[name] = _extended(name, roles.get(name, _NEW_ROLE), document)
    return roles


def default_model(role: str) -> str:
    """Returns the Claude model that the plugin gives one of its own roles."""
    return _built_in(bundled_files("agents", ".md")[role])["model"]


def _built_in(path: str) -> Role:
    document = front_matter.read(path)
    return {"model": document.fields["model"], "prompt": document.body, "extra": ""}


def _extended(role: str, base: Role, document: front_matter.Document) -> Role:
    """Returns the role with what the project's file adds."""
    _check_fields(role, document.fields)
    model = document.fields.get("model", "").lower()
    _check_model(role, model)
    only_sets_a_model = bool(base["prompt"] and model)
    if not document.body and not only_sets_a_model:
        raise EnsembraError(
            "empty-prompt", "there is no prompt. Write what this role looks for, below the fields."
        )
    if len(document.body) > MAX_PROMPT:
        raise EnsembraError(
            "prompt-too-long", f"the prompt is over {MAX_PROMPT:,} characters. Shorten it."
        )
    return {
        "model": model if model in CLAUDE_MODELS else base["model"],
        "prompt": base["prompt"],
        "extra": document.body,
    }


def _check_fields(role: str, fields: dict[str, str]) -> None:
    for field in fields:
        if field not in (*_FIELDS, *_CLAUDE_CODE_FIELDS.lower().split()):
            raise unknown("field", field, _FIELDS)
    name = fields.get("name", role)
    if "-".join(name.lower().split()) != role:
        raise EnsembraError(
            "name-differs-from-file",
            f"name is {name[:60]!r}, and the file is named for {role!r}. Make them agree.",
        )


def _check_model(role: str, model: str) -> None:
    if model not in ("", "inherit", *CLAUDE_MODELS):
        raise unknown("model", model, CLAUDE_MODELS)
    with blaming("model"):
        validate.check_claude_model(role, model)
