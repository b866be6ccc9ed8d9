"""Splits a long plan into milestones. Each is a run of its own, which amends the one before it.

So each has its own diff, checks, audit and journal, and a restart loses none that has passed.
"""

from __future__ import annotations

import re

from ensembra.pipeline.model.records import PlanText, Step
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal

LONG_PLAN = 8  # steps
_STEPS_IN_A_MILESTONE = 5
_TAG = r"^\[M(\d{1,2})\] "


def tag(number: int) -> str:
    """Returns what stands before a step or a criterion of this milestone in the plan's text."""
    return f"[M{number}] "


def has_more(state: State) -> bool:
    """Returns whether the run has passed one milestone of its plan, and another is to follow."""
    milestone = state.plan.get("milestone") if state.plan else None
    is_unfinished = milestone is not None and milestone["number"] < milestone["of"]
    return is_unfinished and state.outcome == Signal.PASSED and state.fate_of_edits != "undone"


def untagged(text: str) -> str:
    return re.sub(_TAG, "", text)


def narrowed(plan: PlanText, milestone: int) -> PlanText:
    """Returns the plan with only one milestone's steps, files and criteria, if it has several."""
    groups = _groups(plan["steps"])
    if len(groups) < 2:
        return plan
    milestone = min(milestone, len(groups))
    label = list(groups)[milestone - 1]
    is_last = milestone == len(groups)
    steps = [plan["steps"][number - 1] for number in groups[label]]
    return {
        **plan,
        "steps": steps,
        # A file that no step names could belong to any milestone, so none can be held to it.
        "files": [path for step in steps for path in step["files"]],
        "criteria": [
            text
            for text in plan["criteria"]
            if _label(text) == label or (is_last and _label(text) not in groups)
        ],
        "milestone": {"number": milestone, "of": len(groups), "steps": groups[label]},
    }


def steps_before(steps: list[Step], milestone: int) -> list[str]:
    """Returns the words of the steps that belong to earlier milestones."""
    groups = list(_groups(steps).values())[: milestone - 1]
    return [steps[number - 1]["action"] for numbers in groups for number in numbers]


def first_unfinished(steps: list[Step], done: list[str]) -> int | None:
    """Returns the first milestone with a step that is not done, if there is one.

    A step is still known when a mark has been put around its words.
    """
    for milestone, numbers in enumerate(_groups(steps).values(), 1):
        actions = [steps[number - 1]["action"] for number in numbers]
        if not all(any(words in action for words in done) for action in actions):
            return milestone
    return None


def _groups(steps: list[Step]) -> dict[int, list[int]]:
    """Returns the steps' numbers by milestone: as they are tagged, or else a few at a time."""
    is_tagged = any(_label(step["action"]) for step in steps)
    if not is_tagged and len(steps) <= LONG_PLAN:
        return {}
    count = -(-len(steps) // _STEPS_IN_A_MILESTONE)
    groups: dict[int, list[int]] = {}
    label = 1
    for index, step in enumerate(steps):
        evenly = 1 + index * count // len(steps)
        label = (_label(step["action"]) or label) if is_tagged else evenly
        groups.setdefault(label, []).append(index + 1)
    return groups


def _label(text: str) -> int:
    tagged = re.match(_TAG, text)
    return int(tagged[1]) if tagged else 0
