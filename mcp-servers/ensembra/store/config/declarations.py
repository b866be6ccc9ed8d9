"""Every setting, declared once. Validation, the picker and the reference page come from here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ensembra.pipeline.deliberation.reuse import DEVICES, LEVELS
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE
from ensembra.pipeline.request.arguments import PROFILES
from ensembra.providers import CLAUDE, HAND, PROVIDERS, auto_chain

CLAUDE_MODELS = PROVIDERS[CLAUDE].fixed_models
LINKS = (*PROVIDERS, HAND)
_OPTIONAL_DOCUMENTS = ("design", "request", "impact")
DOCUMENTS = ("task", *_OPTIONAL_DOCUMENTS, "handover")
NON_SPECIALISTS = (FINAL_AUDITOR, ORCHESTRATOR, SCRIBE)  # every other role is a specialist
PERCENT = "%"
SECONDS = "s"
_UNBOUNDED = (0, 10**9)


class Setting(NamedTuple):
    """The default's type is the setting's type. `*` in a key stands for a role."""

    key: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()  # for a list, what its items may be
    bounds: tuple[int, int] = _UNBOUNDED
    user_only: bool = False  # a project file may not set it
    unit: str = ""
    usual: tuple[Any, ...] = ()  # what the picker offers besides the default


class Filing(NamedTuple):
    """Where the picker and the reference page put a setting."""

    area: str
    topic: str


def _seconds(key: str, default: int, help: str, *, most: int, usual: tuple[int, ...]) -> Setting:
    return Setting(key, default, help, bounds=(1, most), unit=SECONDS, usual=usual)


def _budget(key: str, what: str, *, usual: tuple[int, ...]) -> Setting:
    return Setting(key, 0, f"{what}; 0 is no limit.", usual=usual)


def _usual_chains() -> tuple[list[str], ...]:
    """Returns each provider of the auto profile before Claude, then all of them, then none."""
    singles = [[link, CLAUDE] for link in auto_chain() if link != CLAUDE]
    return (*singles, auto_chain(), [CLAUDE])


def _role_model_settings() -> Iterator[Setting]:
    for provider in PROVIDERS.values():
        if provider.role_model_help:
            key = f"performers.*.{provider.role_model_setting}"
            choices = ("", *provider.fixed_models) if provider.fixed_models else ()
            yield Setting(key, "", provider.role_model_help, choices)


def _provider_settings() -> Iterator[Setting]:
    for provider in PROVIDERS.values():
        for own in provider.settings:
            yield Setting(
                f"{provider.name}.{own.name}",
                own.default,
                own.help,
                bounds=own.bounds or _UNBOUNDED,
                user_only=own.user_only,
                usual=own.usual,
            )


_ALL = (
    Setting("profile", "auto", "Which providers hold the seats.", PROFILES),
    Setting("preset", "auto", "The preset when a request names none; `auto` triages it."),
    Setting(
        "depth", "auto", "The depth when none is given.", ("auto", "quick", "standard", "full")
    ),
    Setting("approve", False, "Stop once, at the plan, for your approval."),
    Setting("guard", False, "Audit each turn of ordinary chat in which Claude changes code."),
    Setting("supervised", False, "Stop after each stage for your approval."),
    Setting("performers.*.enabled", True, "Whether this specialist takes its seats."),
    Setting(
        "performers.*.chain",
        [],
        "Links to try in order; empty follows the profile.",
        LINKS,
        usual=_usual_chains(),
    ),
    *_role_model_settings(),
    Setting(
        "gate.proceed",
        70,
        "The agreement, in percent, at which work goes ahead.",
        bounds=(51, 100),
        unit=PERCENT,
        usual=(60, 80),
    ),
    Setting(
        "gate.halt",
        40,
        "Support under this percentage halts the run.",
        bounds=(0, 50),
        unit=PERCENT,
        usual=(30, 50),
    ),
    Setting(
        "rework.specialists",
        2,
        "Reworks that checks and specialists may ask for.",
        bounds=(0, 5),
        usual=(1, 3),
    ),
    Setting(
        "rework.final",
        1,
        "Reworks that the final auditor may ask for.",
        bounds=(0, 3),
        usual=(0, 2),
    ),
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
    Setting(
        "scan.budget",
        32_000,
        "Characters in the context snapshot.",
        bounds=(2_000, 300_000),
        usual=(16_000, 64_000),
    ),
    *_provider_settings(),
    _seconds(
        "timeouts.remote",
        180,
        "Seconds for a call to Gemini or a coding CLI.",
        most=3_600,
        usual=(60, 600),
    ),
    _seconds(
        "timeouts.local",
        600,
        "Seconds for a call to Ollama or `openai.endpoint`.",
        most=7_200,
        usual=(300, 1_800),
    ),
    _seconds(
        "timeouts.check",
        600,
        "Seconds for each of the project's checks.",
        most=7_200,
        usual=(120, 1_800),
    ),
    _budget("budget.run.calls", "Model calls in one run", usual=(15, 30)),
    _budget("budget.run.tokens", "Tokens in one run", usual=(200_000, 500_000)),
    _budget("budget.run.claude_calls", "Claude calls in one run", usual=(5, 15)),
    _budget("budget.run.claude_tokens", "Claude tokens in one run", usual=(100_000, 300_000)),
    _budget("budget.day.calls", "Model calls in a day, over all projects", usual=(100, 300)),
    _budget(
        "budget.day.tokens", "Tokens in a day, over all projects", usual=(1_000_000, 5_000_000)
    ),
    _budget("budget.day.claude_calls", "Claude calls in a day", usual=(30, 100)),
    _budget("budget.day.claude_tokens", "Claude tokens in a day", usual=(500_000, 2_000_000)),
    Setting(
        "budget.ceiling",
        2,
        "Ask before an audit that costs this many times what was announced; 0 never asks.",
        bounds=(0, 1_000),
        usual=(0, 4),
    ),
    Setting(
        "budget.survey_calls",
        24,
        "Calls that an analysis may split its scope into.",
        bounds=(1, 1_000),
        usual=(12, 48),
    ),
    Setting(
        "reports.documents",
        list(_OPTIONAL_DOCUMENTS),
        "Documents besides the task report.",
        _OPTIONAL_DOCUMENTS,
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
# A role's settings are not among these: `settings.of_role` falls back on their defaults itself.
DEFAULTS = {key: setting.default for key, setting in SETTINGS.items() if "*" not in key}

# The picker's first two levels, and the reference page's sections: each topic with the first words
# of its keys.
AREAS = {
    "Team": {
        "Performers": ("performers",),
        "Profile": ("profile",),
        "Transports": tuple(name for name, provider in PROVIDERS.items() if provider.settings),
    },
    "Pipeline": {
        "Presets": ("preset", "depth", "approve", "supervised", "guard"),
        "Thresholds": ("gate", "rework"),
        "Reuse-First": ("reuse",),
    },
    "Scan, limits, reports": {
        "Scan": ("scan",),
        "Limits": ("timeouts", "budget"),
        "Reports": ("reports", "lessons"),
    },
}


def _devices_in_words(numbers: Iterable[int]) -> str:
    return "; ".join(DEVICES[number] for number in numbers).capitalize() + "."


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
        **{level: _devices_in_words(numbers) for level, numbers in LEVELS.items()},
        "off": "No device is on.",
        "custom": "Switch each device yourself.",
    },
    "reuse.devices": {number: _devices_in_words([number]) for number in DEVICES},
    "reports.documents": {
        "design": "The design and its alternatives.",
        "request": "The request and its acceptance criteria.",
        "impact": "What an operation affects.",
    },
}


def topic_of(key: str) -> Filing:
    """Returns the area and the topic that a key is filed under."""
    first_word = key.partition(".")[0]
    for area, topics in AREAS.items():
        for topic, first_words in topics.items():
            if first_word in first_words:
                return Filing(area, topic)
    raise LookupError(f"{key} is under no topic in AREAS")
