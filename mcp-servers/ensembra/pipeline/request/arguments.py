"""Reads `[preset] [options] <request>`, the same for both doors."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ensembra.errors import EnsembraError, nearest, unknown
from ensembra.json_schema import Json

MAX_REQUEST = 200_000
PROFILES = ("auto", "mixed", "local", "claude")
# Each option with what it takes (nothing, one of some words, or any one word) and what it does.
OPTIONS: dict[str, tuple[Sequence[str] | str, str]] = {
    "--depth": (("quick", "standard", "full"), "How much deliberation to buy."),
    "--profile": (PROFILES, "Which providers hold the seats."),
    "--supervised": ("", "Stop after each stage to approve, revise, redo or cancel."),
    "--plan-only": ("", "Stop after the plan; `resume` carries on."),
    "--plan": ("FILE", "Skip deliberation and carry out your own Markdown plan."),
    "--clarify": ("", "Let the planner ask up to four questions first."),
    "--tdd": ("", "Require new tests, and run them against the old code."),
    "--parallel": ("", "Hand steps on separate files to worker sub-agents."),
    "--staged": ("", "With `review`: audit the staged changes."),
    "--range": ("REV", "With `review`: audit a branch, or a range such as `main..HEAD`."),
}
_REVIEW_ONLY = ("staged", "range")
_NO_REQUEST_NEEDED = ("review", "transfer", "security-audit", "source-analysis")
_WORD = re.compile(r"""\s*(?:"([^"\n]*)"(?!\S)|'([^'\n]*)'(?!\S)|(\S+))""")


def _split(text: str, presets: Sequence[str]) -> list[str]:
    """The preset and the options at either end as words, then `--`, then the request exactly as typed."""
    check_length(text)
    spans = list(_WORD.finditer(text.rstrip()))
    words = [_long(span[span.lastindex or 0]) for span in spans]
    start, end, named = 0, len(words), False
    while start < end and words[start] != "--":
        if words[start].startswith("--"):
            start += _width(words[start])
        elif not named and _is_preset(words[start], presets):
            start, named = start + 1, True
        else:
            break
    if words[start : start + 1] == ["--"]:
        return [*words[: start + 1], text[spans[start].end() :]]
    while end > start:
        if end - 2 > start and _width(words[end - 2]) == 2:
            end -= 2
        elif words[end - 1].partition("=")[0] in OPTIONS:
            end -= 1
        else:
            break
    if end <= start:
        return words
    request = (
        words[start] if end - start == 1 else text[spans[start].start() : spans[end - 1].end()]
    )
    return [*words[:start], *words[end:], "--", request]


def _long(word: str) -> str:
    """Phones and word processors turn the two hyphens into a dash."""
    return (
        "--" + word[1:]
        if word[:1] in "—–" and "--" + word[1:].partition("=")[0] in OPTIONS
        else word
    )


def _width(word: str) -> int:
    return 2 if word in OPTIONS and OPTIONS[word][0] else 1


def check_length(text: str) -> None:
    if len(text) > MAX_REQUEST:
        raise EnsembraError(
            f"The request is over {MAX_REQUEST:,} characters. Put it in a file and name that."
        )


def parse(given: str | Sequence[str], presets: Sequence[str]) -> tuple[str, Json]:
    """The request, and the options with the `preset` among them if one was named. Takes text or a shell's words."""
    words = _split(given, presets) if isinstance(given, str) else given
    options: Json = {}
    rest: list[str] = []
    stream = iter(words)
    for word in stream:
        if word == "--":
            rest += stream
        elif word.startswith("--") and not re.search(r"\s", word.partition("=")[0]):
            options.update(_option(word, stream))
        elif not rest and "preset" not in options and _is_preset(word, presets):
            options["preset"] = word
        else:
            rest.append(word)
    request = " ".join(rest).strip()
    check_length(request)
    if not request and options.get("preset") not in _NO_REQUEST_NEEDED:
        raise EnsembraError(
            "The request is empty. Say what you want, as in: feature add a --json flag to list"
        )
    if options.get("preset") != "review" and any(name in options for name in _REVIEW_ONLY):
        raise EnsembraError(
            "--staged and --range choose what to review. Use them with the review preset."
        )
    if options.get("clarify") and ("plan" in options or options.get("depth") == "quick"):
        raise EnsembraError(
            "--clarify needs the planner, whom --plan and quick depth skip. Drop one of them."
        )
    if all(name in options for name in _REVIEW_ONLY):
        raise EnsembraError("--staged and --range name different changes. Give one of them.")
    return request, options


def _is_preset(word: str, presets: Sequence[str]) -> bool:
    """A near miss is an error. An ordinary word such as `refactoring` starts the request."""
    if word in presets:
        return True
    guess = nearest(word, presets, 0.8) if 4 < len(word) < 40 and word.islower() else None
    if guess and _is_slip(word, guess):
        raise EnsembraError(
            f"{unknown('preset', word, presets)} If it starts your request, put -- before it."
        )
    return False


def _is_slip(word: str, name: str) -> bool:
    if word[0] != name[0] or re.fullmatch(rf"{re.escape(name)}(?:e?[sd]|ing|er|\W)", word):
        return False
    one_wrong = len(word) == len(name) and sum(a != b for a, b in zip(word, name)) == 1
    return one_wrong or sorted(word) == sorted(name) or nearest(word, [name], 0.85) is not None


def _option(word: str, stream: Iterator[str]) -> Json:
    name, equals, value = word.partition("=")
    if name not in OPTIONS:
        raise unknown("option", name, OPTIONS)
    takes = OPTIONS[name][0]
    key = name[2:].replace("-", "_")
    if not takes:
        if equals:
            raise EnsembraError(f"{name} takes no value. Give it alone.")
        return {key: True}
    value = value if equals else next(stream, "")
    if not value or (value.startswith("-") and not equals):
        raise EnsembraError(
            f"{name} needs a value: {takes if isinstance(takes, str) else ', '.join(takes)}."
        )
    if not isinstance(takes, str) and value not in takes:
        raise unknown(f"{name} value", value, takes)
    return {key: value}
