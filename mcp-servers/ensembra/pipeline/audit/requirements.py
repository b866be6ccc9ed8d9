"""Finds the requirements in a spec, and says what became of each."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.text import one_line

Status = Literal["met", "unmet", "deferred", "unconfirmed"]
_LONGEST = 200
_ITEM = r"\s*(?:[-*+•]|\d+(?:\.\d+)*[.)]|\(?[a-z]\))\s+(?:\[[ xX]\]\s+)?(?=\S)"
_LABELLED = r"[\s|#*]*(?=[A-Z]{1,5}[-_]?\d+(?:\.\d+)*\b)"  # such as `| REQ-12 |` or `### FR3`
_BINDING = r"(?i)\b(?:must|shall|should|has to|have to|needs? to|may not|cannot)\b|해야"
_NOT_TO_BUILD = r"(?i)#+ .*\b(?:non-goals?|out of scope|contents|references|alternatives|glossary)"
# When several parts of a diff are marked, the first of these that any part gives is what counts.
_PRECEDENCE: tuple[Status, ...] = ("unmet", "met", "deferred", "unconfirmed")


class Requirement(NamedTuple):
    number: int
    text: str
    status: Status
    evidence: str


def marked(spec: str, first: int) -> tuple[str, list[str]]:
    """Returns the spec with a number such as `[R7]` before each requirement, and those."""
    lines = []
    found: list[str] = []
    is_in_code = False
    is_to_build = True
    for line in spec.split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            is_in_code = not is_in_code
        elif line.startswith("#") and not is_in_code:
            is_to_build = not re.match(_NOT_TO_BUILD, line)
        start = _start_of_requirement(line) if is_to_build and not is_in_code else None
        if start is not None:
            found.append(one_line(line[start:], _LONGEST))
            line = f"{line[:start]}[R{first + len(found) - 1}] {line[start:]}"
        lines.append(line)
    return "\n".join(lines), found


def _start_of_requirement(line: str) -> int | None:
    opening = re.match(_ITEM, line) or re.match(_LABELLED, line)
    if opening:
        return None if line.rstrip().endswith(":") else opening.end()
    # An indented line goes on from the item above it.
    return 0 if re.search(_BINDING, line) and not line.startswith(("#", " ", "\t")) else None


def of(state: State) -> list[Requirement]:
    """Returns each requirement of the run's spec, as the final auditor last marked it."""
    texts = state.facts["gather"].get("requirements", []) if "gather" in state.facts else []
    last = state.last(Stage.FINAL, Stage.MEASURE)
    given: dict[int, dict[Status, str]] = {}
    answers = last.answers_of("final") if last else []
    last_words = {
        each.call.part: each for each in sorted(answers, key=lambda each: each.call.again)
    }
    for answer in last_words.values():
        for mark in answer.opinion.get("requirements", ()):
            for number in _numbers(mark["numbers"], len(texts)):
                given.setdefault(number, {})[mark["status"]] = mark["evidence"]
    found = []
    for number, text in enumerate(texts, 1):
        marks: dict[Status, str] = {"unconfirmed": "", **given.get(number, {})}
        status = next(status for status in _PRECEDENCE if status in marks)
        found.append(Requirement(number, text, status, marks[status]))
    return found


def _numbers(written: str, most: int) -> set[int]:
    """Returns the numbers in a text such as `R1-R7, 9`."""
    numbers: set[int] = set()
    for low, high in re.findall(r"(\d{1,6})(?:\s*(?:[-–—]|to|\.\.)\s*R?(\d{1,6}))?", written):
        numbers.update(range(int(low), min(int(high or low), most) + 1))
    return numbers
