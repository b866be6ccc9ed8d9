"""Reuse-First: which devices are on, and which proposals pass over code that exists."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.pipeline.model.records import Proposal

# Users switch the devices by these numbers.
INVENTORY = 1
ANALYSIS = 2
OBJECTION = 3
MISSED = 4
DEVICES = {
    INVENTORY: "the scan lists reusable symbols",
    ANALYSIS: "each proposal weighs what it could reuse",
    OBJECTION: "a weak case for new code loses its peers' signatures",
    MISSED: "the plan says what was not reused, and why",
}
LEVELS = {
    "maximum": [1, 2, 3, 4],
    "strong": [1, 2, 4],
    "balanced": [1, 2],
    "advisory": [1],
    "off": [],
}
MIN_REASON = 50  # characters
_MIN_WORDS_BEYOND_TASTE = 3
_TASTE = (
    r"(?i)\b(?:clean|neat|nice|tid[yi]|simpl|elegan|readab|prett|prefer|taste|modern|fresh|scratch"
    r"|style|better|easier|feel|look|like)\w*"
)
_FILLER = (
    r"(?i)\b(?:a|an|the|it|its|is|be|to|of|and|or|but|so|for|than|that|this|would|will|we|i|my|our"
    r"|own|one|new|more|much|just|from|with|way|code|helper|function|version|writ\w+|us\w+"
    r"|reus\w+|existing|think|overall|really|very|rather|instead|here|in"
    r"|implement\w*|read|because)\b"
)


class Declined(NamedTuple):
    """A real candidate that was weighed, and turned down with a sound reason."""

    place: str
    reason: str


def devices(settings: Json) -> list[int]:
    level = settings["reuse.level"]
    return list(settings["reuse.devices"] if level == "custom" else LEVELS[level])


def switch(current: Iterable[int], device: int, on: bool) -> list[int]:
    """Returns the devices after one is switched. Two of them work on what ANALYSIS asks for."""
    needs_analysis = {OBJECTION, MISSED}
    switched = set(current)
    if on:
        switched.add(device)
        if device in needs_analysis:
            switched.add(ANALYSIS)
    else:
        switched.discard(device)
        if device == ANALYSIS:
            switched -= needs_analysis
    return sorted(switched)


def chose_new_code(proposal: Proposal) -> bool:
    return "reuse_analysis" in proposal and proposal["reuse_analysis"]["decision"] == "new"


def builds_on_existing_code(proposal: Proposal) -> bool:
    return "reuse_analysis" in proposal and not chose_new_code(proposal)


def real_candidates(proposals: dict[str, Proposal]) -> dict[str, str]:
    """Returns every symbol that a seat named and the index confirmed, with where it is."""
    by_place = {}
    for proposal in proposals.values():
        if "reuse_analysis" not in proposal:
            continue
        for candidate in proposal["reuse_analysis"]["candidates"]:
            place = candidate.get("found")
            if place:
                by_place[place] = candidate["symbol"]
    return {symbol: place for place, symbol in by_place.items()}


def passed_over(proposals: dict[str, Proposal]) -> dict[str, str]:
    """Returns the roles that chose new code with no real case for it, each with what is wrong."""
    real = real_candidates(proposals)
    where = ", ".join(f"{symbol} ({place})" for symbol, place in real.items())
    faults = {}
    for role, proposal in proposals.items():
        if real and chose_new_code(proposal):
            fault = _weakness(proposal["reuse_analysis"]["reason"].strip(), list(real))
            if fault:
                faults[role] = f"New code was chosen over {where}, and the reason {fault}."
    return faults


def missed(proposals: dict[str, Proposal]) -> dict[str, str]:
    """Returns the candidates that a seat passed over, and against which no seat made a case."""
    if not passed_over(proposals):
        return {}
    real = real_candidates(proposals)
    return {symbol: place for symbol, place in real.items() if not _cases(proposals, symbol, place)}


def declined(proposals: dict[str, Proposal]) -> dict[str, Declined]:
    """Returns the candidates that more seats made a case against than would build on."""
    found = {}
    for symbol, place in real_candidates(proposals).items():
        cases = _cases(proposals, symbol, place)
        builders = filter(builds_on_existing_code, proposals.values())
        takers = [proposal for proposal in builders if _lists(proposal, place)]
        if len(cases) > len(takers):
            found[symbol] = Declined(place, cases[0])
    return found


def _cases(proposals: dict[str, Proposal], symbol: str, place: str) -> list[str]:
    """Returns the sound reasons for new code over a candidate, with those that name it first."""
    weak = passed_over(proposals)
    naming_it = []
    listing_it = []
    for role, proposal in proposals.items():
        if role in weak or not chose_new_code(proposal):
            continue
        reason = proposal["reuse_analysis"]["reason"].strip()
        if not _weakness(reason, [symbol]):
            naming_it.append(reason)
        elif _lists(proposal, place):
            listing_it.append(reason)
    return naming_it + listing_it


def _lists(proposal: Proposal, place: str) -> bool:
    return any(each.get("found") == place for each in proposal["reuse_analysis"]["candidates"])


def _weakness(reason: str, symbols: list[str]) -> str | None:
    """Returns what makes a reason for new code too weak, or None if it will do."""
    if len(reason) < MIN_REASON:
        return f"is under {MIN_REASON} characters"
    names = "|".join(re.escape(re.split(r"[.:]", symbol.rstrip("()"))[-1]) for symbol in symbols)
    rest, mentions = re.subn(rf"(?<![A-Za-z0-9_])(?:{names})(?![A-Za-z0-9_])", " ", reason)
    rest, words_of_taste = re.subn(_TASTE, " ", rest)
    other_words = re.findall(r"\w+", re.sub(_FILLER, " ", rest))
    if words_of_taste and len(other_words) < _MIN_WORDS_BEYOND_TASTE:
        return "is only taste"
    return None if mentions else "names no candidate"
