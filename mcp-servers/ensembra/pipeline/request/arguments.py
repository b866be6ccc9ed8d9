"""Reads `[preset] [options] <request>`, the same for the MCP server and the command line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from ensembra.errors import EnsembraError, nearest, unknown

if TYPE_CHECKING:
    from ensembra.pipeline.model.modes import Mode
    from ensembra.pipeline.model.records import Options

MAX_REQUEST = 200_000
PROFILES = ("auto", "mixed", "local", "claude")


class Option(NamedTuple):
    purpose: str
    choices: tuple[str, ...] = ()  # the words that its value may be
    placeholder: str = ""  # what the help calls its value, if that may be any one word

    @property
    def takes_value(self) -> bool:
        return bool(self.choices or self.placeholder)

    @property
    def value_in_help(self) -> str:
        return self.placeholder or "|".join(self.choices)


OPTIONS = {
    "--depth": Option("How much deliberation to buy.", ("quick", "standard", "full")),
    "--profile": Option("Which providers hold the seats.", PROFILES),
    "--supervised": Option("Stop after each stage to approve, revise, redo or cancel."),
    "--plan-only": Option("Stop after the plan; `resume` carries on."),
    "--plan": Option("Skip deliberation and carry out your own Markdown plan.", placeholder="FILE"),
    "--clarify": Option("Let the planner ask up to four questions first."),
    "--tdd": Option("Hold the work until a new test fails on the old code."),
    "--parallel": Option("Hand steps on separate files to worker sub-agents."),
    "--staged": Option("With `review`: audit the staged changes."),
    "--range": Option(
        "With `review`: audit what this branch adds to REV, or a range such as `main..work`.",
        placeholder="REV",
    ),
}
_FOR_REVIEWS = {"staged", "range"}
_FOR_EDITS = {"plan", "plan_only", "clarify", "tdd", "parallel"}
_WORD = re.compile(r"""\s*(?:"([^"\n]*)"(?!\S)|'([^'\n]*)'(?!\S)|(\S+))""")


def parse(given: str | Sequence[str], presets: Sequence[str]) -> tuple[str, Options]:
    """Returns the request and the options, from text as it was typed or from a shell's words."""
    words = iter(_split(given, presets) if isinstance(given, str) else given)
    options: dict[str, str | bool] = {}
    rest: list[str] = []
    for word in words:
        if word == "--":
            rest += words
        elif word.startswith("--") and not re.search(r"\s", word.partition("=")[0]):
            key, value = _read_option(word, words)
            options[key] = value
        elif not rest and "preset" not in options and _is_preset(word, presets):
            options["preset"] = word
        else:
            rest.append(word)
    return " ".join(rest).strip(), cast("Options", options)


def check_fit(mode: Mode, request: str, options: Options) -> None:
    """Refuses a request and options that do not go together, or with the named preset's mode."""
    check_length(request)
    if not request and mode.needs_request:
        raise EnsembraError(
            "empty-request",
            "The request is empty. Say what you want, as in: feature add a --json flag to list",
        )
    clash = _clash(mode, options)
    if clash:
        raise EnsembraError("options-clash", clash)


def _clash(mode: Mode, options: Options) -> str | None:
    if _FOR_REVIEWS & options.keys() and not mode.reviews:
        return "--staged and --range choose what to review. Use them with the review preset."
    if options.get("clarify") and ("plan" in options or options.get("depth") == "quick"):
        return "--clarify needs the planner, whom --plan and quick depth skip. Drop one of them."
    if options.keys() >= _FOR_REVIEWS:
        return "--staged and --range name different changes. Give one of them."
    if _FOR_EDITS & options.keys() and "preset" in options and not mode.edits:
        return f"{options['preset']} makes no plan and edits nothing. Drop the options about those."
    return None


def check_length(text: str) -> None:
    if len(text) > MAX_REQUEST:
        raise EnsembraError(
            "request-too-long",
            f"The request is over {MAX_REQUEST:,} characters. Put it in a file and name that.",
        )


def _split(text: str, presets: Sequence[str]) -> list[str]:
    """Returns the preset and the options at either end, then `--`, then the request as typed."""
    check_length(text)
    matches = list(_WORD.finditer(text.rstrip()))
    words = [_with_hyphens(match[match.lastindex or 0]) for match in matches]
    start = _start_of_request(words, presets)
    if words[start : start + 1] == ["--"]:
        return [*words[: start + 1], text[matches[start].end() :]]
    end = _end_of_request(words, start)
    if end <= start:
        return words
    if end - start == 1:  # a request in quotation marks loses them
        request = words[start]
    else:
        request = text[matches[start].start() : matches[end - 1].end()]
    return [*words[:start], *words[end:], "--", request]


def _start_of_request(words: list[str], presets: Sequence[str]) -> int:
    start = 0
    has_preset = False
    while start < len(words) and words[start] != "--":
        if words[start].startswith("--"):
            start += 2 if _takes_value(words[start]) else 1
        elif not has_preset and _is_preset(words[start], presets):
            start += 1
            has_preset = True
        else:
            break
    return start


def _end_of_request(words: list[str], start: int) -> int:
    end = len(words)
    while end > start:
        if end - 2 > start and _takes_value(words[end - 2]):
            end -= 2
        elif words[end - 1].partition("=")[0] in OPTIONS:
            end -= 1
        else:
            break
    return end


def _with_hyphens(word: str) -> str:
    """Returns an option with the two hyphens that a phone or word processor made a dash of."""
    restored = "--" + word[1:]
    return restored if word[:1] in "—–" and restored.partition("=")[0] in OPTIONS else word


def _takes_value(word: str) -> bool:
    return word in OPTIONS and OPTIONS[word].takes_value


def _is_preset(word: str, presets: Sequence[str]) -> bool:
    """Returns whether the word names a preset, and refuses one that is nearly a preset's name."""
    if word in presets:
        return True
    guess = nearest(word, presets, 0.8) if 4 < len(word) < 40 and word.islower() else None
    if guess and _is_slip(word, guess):
        raise EnsembraError(
            "unknown-name",
            f"{unknown('preset', word, presets)} If it starts your request, put -- before it.",
        )
    return False


def _is_slip(word: str, name: str) -> bool:
    """Returns whether the word is a typo of the name, and no real word such as `refactoring`."""
    if word[0] != name[0] or re.fullmatch(rf"{re.escape(name)}(?:e?[sd]|ing|er|\W)", word):
        return False
    one_wrong = len(word) == len(name) and sum(a != b for a, b in zip(word, name)) == 1
    return one_wrong or sorted(word) == sorted(name) or nearest(word, [name], 0.85) is not None


def _read_option(word: str, following: Iterator[str]) -> tuple[str, str | bool]:
    """Returns an option's key and value, and takes the next word if that is the value."""
    name, equals, value = word.partition("=")
    if name not in OPTIONS:
        raise unknown("option", name, OPTIONS)
    option = OPTIONS[name]
    key = name.removeprefix("--").replace("-", "_")
    if not option.takes_value:
        if equals:
            raise EnsembraError("bad-option-value", f"{name} takes no value. Give it alone.")
        return key, True
    if not equals:
        value = next(following, "")
    if not value or (value.startswith("-") and not equals):
        wanted = option.placeholder or ", ".join(option.choices)
        raise EnsembraError("bad-option-value", f"{name} needs a value: {wanted}.")
    if option.choices and value not in option.choices:
        raise unknown(f"{name} value", value, option.choices)
    return key, value
