"""Finds the requirements in a spec, and says what became of each."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.text import one_line, with_code_marked

Status = Literal["met", "unmet", "deferred", "unconfirmed"]
_LONGEST = 200
_ITEM = r"\s*(?:[-*+•]|\d+(?:\.\d+)*[.)]|\(?[a-z]\))\s+(?:\[[ xX]\]\s+)?(?=\S)"
_LABELLED = r"[\s|#*]*(?=[A-Z]{1,5}[-_]?\d+(?:\.\d+)*\b)"  # such as `| REQ-12 |` or `### FR3`
_BINDING = r"(?i)\b(?:must|shall|should|may not)\b|해야"
_SCENARIO = r"\s*(?=Scenario(?: Outline)?: )"
_NOT_TO_BUILD = (
    r"(?i)#+[\W\d]*(?:(?:explicit(?:ly)? )?(?:non[- ]?goals?|out[- ]of[- ]scope)|open questions"
    r"|future work|assumptions|alternatives|glossary|(?:(?:table of )?contents|references)\W*$)"
)
# When several parts of a diff are marked, the first of these that any part gives is what counts.
_PRECEDENCE: tuple[Status, ...] = ("unmet", "met", "deferred", "unconfirmed")


class Requirement(NamedTuple):
    number: int
    text: str
    status: Status
    evidence: str


def marked(spec: str, first: int) -> tuple[str, list[str]]:
    """Returns the spec with a number such as `[#7]` before each requirement, and those."""
    lines = []
    found: list[str] = []
    skipped_level = 0  # of the heading under which nothing is to be built
    for line, is_code in with_code_marked(spec.split("\n")):
        heading = None if is_code else re.match(r"#+(?=\s)", line)
        if heading and not 0 < skipped_level < len(heading[0]):
            skipped_level = len(heading[0]) if re.match(_NOT_TO_BUILD, line) else 0
        start = None if skipped_level or is_code else _start_of_requirement(line)
        if start is not None:
            found.append(one_line(line[start:], _LONGEST))
            line = f"{line[:start]}[#{first + len(found) - 1}] {line[start:]}"
        lines.append(line)
    return "\n".join(lines), found


def _start_of_requirement(line: str) -> int | None:
    opening = re.match(_ITEM, line) or re.match(_LABELLED, line) or re.match(_SCENARIO, line)
    if opening:
        only_introduces = line.rstrip().endswith(":") and not re.search(_BINDING, line)
        return None if only_introduces else opening.end()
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
    # An auditor reads only this run's diff, and cannot vouch for the work that it goes on from.
    met_before = state.options["earlier"]["met"] if "earlier" in state.options else {}
    found = []
    for number, (text, key) in enumerate(zip(texts, _keys(texts)), 1):
        marks: dict[Status, str] = {"unconfirmed": "", **given.get(number, {})}
        is_given_up = "deferred" in marks and "milestone" not in state.options
        if key in met_before and not is_given_up:
            marks.setdefault("met", met_before[key])
        status = next(status for status in _PRECEDENCE if status in marks)
        found.append(Requirement(number, text, status, marks[status]))
    return found


def met(state: State) -> dict[str, str]:
    """Returns the evidence for each requirement that is met, for a run that goes on from this."""
    marked = of(state)
    keys = _keys([each.text for each in marked])
    return {key: each.evidence for key, each in zip(keys, marked) if each.status == "met"}


def _keys(texts: list[str]) -> list[str]:
    """Returns names that outlast edits to the spec. The same words can stand under two headings."""
    seen: Counter[str] = Counter()
    keys = []
    for text in texts:
        seen[text] += 1
        keys.append(f"{seen[text]} {text}")
    return keys


def _numbers(written: str, most: int) -> set[int]:
    """Returns the numbers in a text such as `#1-#7, 9`."""
    numbers: set[int] = set()
    for low, high in re.findall(r"(\d{1,6})(?:\s*(?:[-–—]|to|\.\.)\s*#?(\d{1,6}))?", written):
        numbers.update(range(int(low), min(int(high or low), most) + 1))
    return numbers
