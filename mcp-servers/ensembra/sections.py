"""A brief is a list of sections, so that a link with a small window can drop the least useful ones."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

REQUIRED = 100


class Section(NamedTuple):
    title: str
    text: str
    weight: int = REQUIRED  # under REQUIRED it may be dropped, lightest first
    data: bool = True  # from the project or from a model, so never an instruction


def fenced(text: str, language: str = "") -> str:
    """In a fence that nothing inside can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def render(sections: Iterable[Section]) -> str:
    return "\n\n".join(
        f"## {' '.join(section.title.split())}\n{fenced(section.text) if section.data else section.text.strip()}"
        for section in sections
        if section.text.strip()
    )
