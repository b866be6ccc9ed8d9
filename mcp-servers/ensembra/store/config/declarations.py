"""Every setting, declared once. Validation, the picker and the reference page all come from here."""

from __future__ import annotations

from typing import Any, NamedTuple

from ensembra.pipeline.deliberation.reuse import DEVICES, LEVELS
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE
from ensembra.pipeline.request.arguments import PROFILES

CLAUDE_MODELS = ("haiku", "sonnet", "opus")
LINKS = ("gemini", "ollama", "openai", "codex", "gemini-cli", "opencode", "claude", "hand")
DOCUMENTS = ("task", "design", "request", "impact", "handover")
OFFICERS = (FINAL_AUDITOR, ORCHESTRATOR, SCRIBE)  # every other role is a specialist
PERCENT, SECONDS = "%", "s"


class Setting(NamedTuple):
    """The default's type is the setting's type. `*` in a key stands for a role."""

    key: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()  # for a list, what its items may be
    bounds: tuple[int, int] = (0, 10**9)
    user_only: bool = False  # a project file may not set it
    unit: str = ""
    usual: tuple[Any, ...] = ()  # what the picker offers besides the default


def _percent(key: str, default: int, help: str, bounds: tuple[int, int], *usual: int) -> Setting:
    return Setting(key, default, help, bounds=bounds, unit=PERCENT, usual=usual)


def _seconds(key: str, default: int, help: str, most: int, *usual: int) -> Setting:
    return Setting(key, default, help, bounds=(1, most), unit=SECONDS, usual=usual)


def _count(key: str, default: int, help: str, bounds: tuple[int, int], *usual: int) -> Setting:
    return Setting(key, default, help, bounds=bounds, usual=usual)


def _budget(key: str, what: str, *usual: int) -> Setting:
    return Setting(key, 0, f"{what}; 0 is no limit.", usual=usual)


_CHAINS = (["gemini", "claude"], ["ollama", "claude"], ["gemini", "ollama", "claude"], ["claude"])
_WINDOW = (2_048, 1_048_576)

_ALL = (
    Setting("profile", "auto", "Which providers hold the seats.", PROFILES),
    Setting("preset", "auto", "The preset when a request names none; `auto` triages it."),
    Setting(
        "depth", "auto", "The depth when none is given.", ("auto", "quick", "standard", "full")
    ),
    Setting("supervised", False, "Stop after each stage for your approval."),
    Setting("performers.*.enabled", True, "Whether this specialist takes its seats."),
    Setting(
        "performers.*.chain",
        [],
        "Links to try in order; empty follows the profile.",
        LINKS,
        usual=_CHAINS,
    ),
    Setting(
        "performers.*.gemini_model", "", "This role's Gemini model; empty follows `gemini.model`."
    ),
    Setting(
        "performers.*.ollama_model", "", "This role's Ollama model; empty follows `ollama.model`."
    ),
    Setting("performers.*.openai_model", "", "This role's model at `openai.endpoint`."),
    Setting("performers.*.claude_model", "", "This role's Claude model.", ("", *CLAUDE_MODELS)),
    _percent(
        "gate.proceed",
        70,
        "The agreement, in percent, at which work goes ahead.",
        (51, 100),
        60,
        80,
    ),
    _percent("gate.halt", 40, "Support under this percentage halts the run.", (0, 50), 30, 50),
    _count(
        "rework.specialists", 2, "Reworks that checks and specialists may ask for.", (0, 5), 1, 3
    ),
    _count("rework.final", 1, "Reworks that the final auditor may ask for.", (0, 3), 0, 2),
    Setting("reuse.level", "maximum", "How hard Reuse-First pushes.", (*LEVELS, "custom")),
    Setting(
        "reuse.devices",
        list(DEVICES),
        "The devices that are on at the custom level.",
        tuple(DEVICES),
    ),
    Setting("scan.tests", True, "Include the tests that cover the matched files."),
    Setting("scan.history", True, "Include the matched files' git history."),
    Setting("scan.dependencies", True, "Include dependencies and their versions."),
    Setting("scan.configuration", True, "Include configuration keys, never their values."),
    _count(
        "scan.budget",
        32_000,
        "Characters in the context snapshot.",
        (2_000, 300_000),
        16_000,
        64_000,
    ),
    Setting("gemini.enabled", True, "Use Gemini when there is a key and your consent."),
    Setting(
        "gemini.model", "", "The first Gemini model to try; empty takes the strongest free one."
    ),
    Setting("ollama.enabled", True, "Use Ollama when it has the model."),
    Setting("ollama.endpoint", "", "Ollama's address; empty follows OLLAMA_HOST.", user_only=True),
    Setting("ollama.model", "qwen2.5:14b", "The Ollama model for every role."),
    _count("ollama.context", 16_384, "Ollama's window in tokens.", _WINDOW, 8_192, 32_768),
    Setting("openai.endpoint", "", "The base URL of an OpenAI-compatible server.", user_only=True),
    Setting("openai.model", "", "The model at that server."),
    _count("openai.context", 32_768, "That model's window in tokens.", _WINDOW, 16_384, 131_072),
    Setting("claude.ask_first", False, "Ask, once for a round, before falling back to Claude."),
    _seconds(
        "timeouts.remote", 180, "Seconds for a call to Gemini or a coding CLI.", 3_600, 60, 600
    ),
    _seconds(
        "timeouts.local",
        600,
        "Seconds for a call to Ollama or `openai.endpoint`.",
        7_200,
        300,
        1_800,
    ),
    _seconds("timeouts.check", 600, "Seconds for each of the project's checks.", 7_200, 120, 1_800),
    _budget("budget.run.calls", "Model calls in one run", 15, 30),
    _budget("budget.run.tokens", "Tokens in one run", 200_000, 500_000),
    _budget("budget.run.claude_calls", "Claude calls in one run", 5, 15),
    _budget("budget.run.claude_tokens", "Claude tokens in one run", 100_000, 300_000),
    _budget("budget.day.calls", "Model calls in a day, over all projects", 100, 300),
    _budget("budget.day.tokens", "Tokens in a day, over all projects", 1_000_000, 5_000_000),
    _budget("budget.day.claude_calls", "Claude calls in a day", 30, 100),
    _budget("budget.day.claude_tokens", "Claude tokens in a day", 500_000, 2_000_000),
    _count(
        "budget.survey_calls",
        24,
        "Calls that an analysis may split its scope into.",
        (1, 1_000),
        12,
        48,
    ),
    Setting(
        "reports.documents",
        list(DOCUMENTS[1:4]),
        "Documents besides the task report.",
        DOCUMENTS[1:4],
    ),
    Setting(
        "reports.folder",
        ".claude/ensembra",
        "Where documents go, inside the project.",
        usual=("docs/ensembra",),
    ),
    Setting(
        "reports.language",
        "",
        "The language of the prose; empty follows the request.",
        usual=("English", "Korean"),
    ),
    Setting("lessons.enabled", True, "Record lessons, and put the relevant ones in briefs."),
)
SETTINGS = {setting.key: setting for setting in _ALL}

# The picker's first two levels, and the reference page's sections: each topic with the first words of its keys.
AREAS = {
    "Team": {
        "Performers": ("performers",),
        "Profile": ("profile",),
        "Transports": ("gemini", "ollama", "openai", "claude"),
    },
    "Pipeline": {
        "Presets": ("preset", "depth", "supervised"),
        "Thresholds": ("gate", "rework"),
        "Reuse-First": ("reuse",),
    },
    "Scan, limits, reports": {
        "Scan": ("scan",),
        "Limits": ("timeouts", "budget"),
        "Reports": ("reports", "lessons"),
    },
}
# What a choice means, where its name does not say.
MEANINGS: dict[str, dict[Any, str]] = {
    "profile": {
        "auto": "Gemini, then Ollama, then Claude.",
        "mixed": "The architect on Gemini, security and qa on Ollama, the rest on Claude.",
        "local": "Ollama, then Claude: no third party.",
        "claude": "Every seat on Claude.",
    },
    "preset": {"auto": "Triage picks one for each request."},
    "depth": {
        "auto": "Triage decides.",
        "quick": "One call plans, and the final auditor checks.",
        "standard": "The preset's team; the second round only when needed.",
        "full": "Nothing is skipped.",
    },
    "reuse.level": {
        **{
            level: "; ".join(map(DEVICES.__getitem__, on)).capitalize() + "."
            for level, on in LEVELS.items()
        },
        "off": "No device is on.",
        "custom": "Switch each device yourself.",
    },
    "reuse.devices": {number: f"{text.capitalize()}." for number, text in DEVICES.items()},
    "reports.documents": {
        "design": "The design and its alternatives.",
        "request": "The request and its acceptance criteria.",
        "impact": "What an operation affects.",
    },
}


def topic_of(key: str) -> tuple[str, str]:
    """The area and the topic that a key is filed under."""
    first = key.partition(".")[0]
    return next(
        (area, topic)
        for area, topics in AREAS.items()
        for topic, words in topics.items()
        if first in words
    )
