"""Reuse-First: which devices are on, and which proposals pass over code that exists."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ensembra.json_schema import Json

INVENTORY, ANALYSIS, OBJECTION, MISSED = 1, 2, 3, 4
DEVICES = {
    INVENTORY: "the scan lists reusable symbols",
    ANALYSIS: "each proposal weighs what it could reuse",
    OBJECTION: "a weak case for new code loses its peers' signatures",
    MISSED: "the plan opens with the reuse that was missed",
}
LEVELS = {
    "maximum": [1, 2, 3, 4],
    "strong": [1, 2, 4],
    "balanced": [1, 2],
    "advisory": [1],
    "off": [],
}
MIN_REASON = 50
_TASTE = (
    r"(?i)\b(?:clean|neat|nice|tid[yi]|simpl|elegan|readab|prett|prefer|taste|modern|fresh|scratch|style"
    r"|better|easier|feel|look|like)\w*"
)
_FILLER = (
    r"(?i)\b(?:a|an|the|it|its|is|be|to|of|and|or|but|so|for|than|that|this|would|will|we|i|my|our|own|one"
    r"|new|more|much|just|from|with|way|code|helper|function|version|writ\w+|us\w+|reus\w+|existing|think"
    r"|overall|really|very|rather|instead|here|in|implement\w*|read|because)\b"
)


def devices(settings: Json) -> list[int]:
    level = settings["reuse.level"]
    return list(settings["reuse.devices"] if level == "custom" else LEVELS[level])


def switch(current: Iterable[int], device: int, on: bool) -> list[int]:
    """The devices after one is switched: 3 and 4 work on the analysis that 2 asks for."""
    if on:
        return sorted({*current, device} | ({ANALYSIS} if device in (OBJECTION, MISSED) else set()))
    return sorted(set(current) - {device} - ({OBJECTION, MISSED} if device == ANALYSIS else set()))


def real_candidates(proposals: dict[str, Json]) -> dict[str, str]:
    """Every symbol that a seat named and the index confirmed, with where it is."""
    analyses = (body.get("reuse_analysis", {}) for body in proposals.values())
    by_place = {
        c["found"]: c["symbol"] for a in analyses for c in a.get("candidates", ()) if c.get("found")
    }
    return {symbol: place for place, symbol in by_place.items()}


def passed_over(proposals: dict[str, Json]) -> dict[str, str]:
    """The roles that chose new code with no real case for it, each with what is wrong."""
    real = real_candidates(proposals)
    faults = {}
    for role, body in proposals.items():
        analysis = body.get("reuse_analysis", {})
        if real and analysis.get("decision") == "new":
            fault = _weakness(analysis["reason"].strip(), list(real))
            if fault:
                where = ", ".join(f"{symbol} ({place})" for symbol, place in real.items())
                faults[role] = f"New code was chosen over {where}, and the reason {fault}."
    return faults


def _weakness(reason: str, symbols: list[str]) -> str | None:
    if len(reason) < MIN_REASON:
        return f"is under {MIN_REASON} characters"
    names = "|".join(re.escape(re.split(r"[.:]", symbol.rstrip("()"))[-1]) for symbol in symbols)
    rest, named = re.subn(rf"(?<![A-Za-z0-9_])(?:{names})(?![A-Za-z0-9_])", " ", reason)
    rest, tastes = re.subn(_TASTE, " ", rest)
    if tastes and len(re.findall(r"\w+", re.sub(_FILLER, " ", rest))) < 3:
        return "is only taste"
    return None if named else "names no candidate"
