"""Every setting, declared once. Validation, the picker and the reference page all come from here."""

from __future__ import annotations

from typing import Any, NamedTuple

from ensembra.pipeline.arguments import PROFILES
from ensembra.pipeline.reuse import DEVICES, LEVELS

CLAUDE_MODELS = ("haiku", "sonnet", "opus")
LINKS = ("gemini", "ollama", "openai", "codex", "gemini-cli", "opencode", "claude", "hand")
DOCUMENTS = ("task", "design", "request", "impact", "handover")


class Setting(NamedTuple):
    """The default's type is the setting's type. `*` in a key stands for a role."""

    key: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()  # for a list, what its items may be
    bounds: tuple[int, int] = (0, 10**9)
    user_only: bool = False  # a project file may not set it


_ALL = (
    Setting("profile", "auto", "Which providers hold the seats.", PROFILES),
    Setting("preset", "auto", "The preset when a request names none; `auto` triages it."),
    Setting("depth", "auto", "The depth when none is given.", ("auto", "quick", "standard", "full")),
    Setting("supervised", False, "Stop after each stage for your approval."),
    Setting("performers.*.enabled", True, "Whether this specialist takes its seats."),
    Setting("performers.*.chain", [], "Links to try in order; empty follows the profile.", LINKS),
    Setting("performers.*.gemini_model", "", "This role's Gemini model; empty follows `gemini.model`."),
    Setting("performers.*.ollama_model", "", "This role's Ollama model; empty follows `ollama.model`."),
    Setting("performers.*.openai_model", "", "This role's model at `openai.endpoint`."),
    Setting("performers.*.claude_model", "", "This role's Claude model.", ("", *CLAUDE_MODELS)),
    Setting("gate.proceed", 70, "The agreement, in percent, at which work goes ahead.", bounds=(51, 100)),
    Setting("gate.halt", 40, "Support under this percentage halts the run.", bounds=(0, 50)),
    Setting("rework.specialists", 2, "Reworks that checks and specialists may ask for.", bounds=(0, 5)),
    Setting("rework.final", 1, "Reworks that the final auditor may ask for.", bounds=(0, 3)),
    Setting("reuse.level", "maximum", "How hard Reuse-First pushes.", (*LEVELS, "custom")),
    Setting("reuse.devices", list(DEVICES), "The devices that are on at the custom level.", tuple(DEVICES)),
    Setting("scan.tests", True, "Include the tests that cover the matched files."),
    Setting("scan.history", True, "Include the matched files' git history."),
    Setting("scan.dependencies", True, "Include dependencies and their versions."),
    Setting("scan.configuration", True, "Include configuration keys, never their values."),
    Setting("scan.budget", 32_000, "Characters in the context snapshot.", bounds=(2_000, 300_000)),
    Setting("gemini.enabled", True, "Use Gemini when there is a key and your consent."),
    Setting("gemini.model", "", "The first Gemini model to try; empty takes the strongest free one."),
    Setting("ollama.enabled", True, "Use Ollama when it has the model."),
    Setting("ollama.endpoint", "", "Ollama's address; empty follows OLLAMA_HOST.", user_only=True),
    Setting("ollama.model", "qwen2.5:14b", "The Ollama model for every role."),
    Setting("ollama.context", 16_384, "Ollama's window in tokens.", bounds=(2_048, 1_048_576)),
    Setting("openai.endpoint", "", "The base URL of an OpenAI-compatible server.", user_only=True),
    Setting("openai.model", "", "The model at that server."),
    Setting("openai.context", 32_768, "That model's window in tokens.", bounds=(2_048, 1_048_576)),
    Setting("claude.ask_first", False, "Ask, once for a round, before falling back to Claude."),
    Setting("timeouts.remote", 180, "Seconds for a call to Gemini or a coding CLI.", bounds=(1, 3_600)),
    Setting("timeouts.local", 600, "Seconds for a call to Ollama or `openai.endpoint`.", bounds=(1, 7_200)),
    Setting("timeouts.check", 600, "Seconds for each of the project's checks.", bounds=(1, 7_200)),
    Setting("budget.run.calls", 0, "Model calls in one run; 0 is no limit."),
    Setting("budget.run.tokens", 0, "Tokens in one run; 0 is no limit."),
    Setting("budget.run.claude_calls", 0, "Claude calls in one run; 0 is no limit."),
    Setting("budget.run.claude_tokens", 0, "Claude tokens in one run; 0 is no limit."),
    Setting("budget.day.calls", 0, "Model calls in a day, over all projects; 0 is no limit."),
    Setting("budget.day.tokens", 0, "Tokens in a day, over all projects; 0 is no limit."),
    Setting("budget.day.claude_calls", 0, "Claude calls in a day; 0 is no limit."),
    Setting("budget.day.claude_tokens", 0, "Claude tokens in a day; 0 is no limit."),
    Setting("budget.survey_calls", 24, "Calls that an analysis may split its scope into.", bounds=(1, 1_000)),
    Setting("reports.documents", list(DOCUMENTS[1:4]), "Documents besides the task report.", DOCUMENTS[1:4]),
    Setting("reports.folder", ".claude/ensembra", "Where documents go, inside the project."),
    Setting("reports.language", "", "The language of the prose; empty follows the request."),
    Setting("lessons.enabled", True, "Record lessons, and put the relevant ones in briefs."),
)
SETTINGS = {setting.key: setting for setting in _ALL}
