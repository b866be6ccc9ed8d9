"""A brief is a list of sections, so that a link with a small window can drop the least useful."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

REQUIRED = 100  # the weight of a section that is never dropped
_SHORTEST_FENCE = 3


class Section(NamedTuple):
    title: str
    text: str
    weight: int = REQUIRED  # under REQUIRED it may be dropped, lightest first
    data: bool = True  # from the project or from a model, so never an instruction


def fenced(text: str, language: str = "") -> str:
    """Returns the text in a fence that nothing inside can close."""
    longest_inside = max(map(len, re.findall(r"`{3,}", text)), default=0)
    fence = "`" * max(_SHORTEST_FENCE, longest_inside + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def render(sections: Iterable[Section]) -> str:
    """Returns the sections as Markdown, without the empty ones."""
    return "\n\n".join(_markdown(section) for section in sections if section.text.strip())


def _markdown(section: Section) -> str:
    title = " ".join(section.title.split())
    body = fenced(section.text) if section.data else section.text.strip()
    return f"## {title}\n{body}"
