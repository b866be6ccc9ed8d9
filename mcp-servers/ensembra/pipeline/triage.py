"""Picks a preset and a depth from the request's words, and says when it is not sure."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.pipeline import risk


class Sorting(NamedTuple):
    preset: str
    depth: str
    reason: str
    sure: bool


def sort(request: str) -> Sorting:
    grounds = risk.grounds(request)
    if re.match(r"(?i)fix\b", request) and not grounds:
        return Sorting("bugfix", "standard", "It asks for a fix.", True)
    return Sorting("feature", "standard", "Nothing marks it as smaller than a feature.", False)
