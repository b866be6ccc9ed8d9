"""The parts of a handover: who writes each, and what it should tell a newcomer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ensembra.pipeline.model.records import Topics
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage

SUMMARY = "summary"


class Topic(NamedTuple):
    title: str
    role: str
    tells: str
    listed: bool = False  # its entries are items of a list, and not paragraphs


TOPICS = {
    SUMMARY: Topic(
        "Summary",
        "planner",
        "Two or three sentences: what this is, its state, and what to do first.",
    ),
    "purpose": Topic(
        "Purpose",
        "planner",
        "Who uses it and for what, what it leaves to others, and the few terms without which the "
        "code cannot be read. Do not repeat the summary.",
    ),
    "architecture": Topic(
        "Architecture",
        "architect",
        "What each main part is responsible for, one typical call followed from its entry point "
        "to its result, and where a new feature would go. Code draws the diagram and lists the "
        "central files.",
    ),
    "build_and_run": Topic(
        "Build and run",
        "developer",
        "The steps from a fresh copy of this source to seeing it work, in order: the versions and "
        "services needed, each exact command, and what must be configured. Say so if the project "
        "does not document a step.",
        listed=True,
    ),
    "security": Topic(
        "Security and secrets",
        "security",
        "Where untrusted input comes in, what guards it, what a change must not weaken, and how "
        "secrets reach the program. Code lists secret files and environment variables. Do not "
        "open a secret file. This document may be committed, so describe no exploit.",
    ),
    "tests": Topic(
        "Tests",
        "qa",
        "The commands for all the tests and for one file, the fixtures that a new test should "
        "use, a test worth copying, and what has no tests. Nothing was run, so do not say that "
        "they pass.",
    ),
    "pitfalls": Topic(
        "Pitfalls",
        "devils-advocate",
        "Up to seven traps, worst first. For each: the natural thing to do, what then goes wrong, "
        "and the place that shows it. Leave out advice that would hold for any project.",
        listed=True,
    ),
    "recent_changes": Topic(
        "Recent changes",
        "developer",
        "Where the work has been heading, by theme, and what was taken back or left half done. "
        "Code lists the commits and the files that change most.",
    ),
    "next_steps": Topic(
        "Open issues and next steps",
        "planner",
        "Up to five things to do next, most pressing first, each with its evidence: a TODO, a "
        "report, a stated plan. Invent no roadmap. Code lists the TODOs.",
        listed=True,
    ),
    "further_reading": Topic(
        "Further reading",
        "architect",
        "Up to six files or documents in the order to read them, each with what it teaches.",
        listed=True,
    ),
    "dependencies": Topic(
        "Dependencies",
        "developer",
        "The few that shape the code: what each does here, and any pin that matters. Code lists "
        "them all.",
    ),
}


def topics_of(seats: Sequence[str], role: str) -> list[str]:
    """Returns a seat's topics.

    A topic whose role has no seat goes to the seat with the fewest. A seat with none adds pitfalls.
    """
    held = {seat: [name for name, topic in TOPICS.items() if topic.role == seat] for seat in seats}
    for name, topic in TOPICS.items():
        if topic.role not in held:
            min(held.values(), key=len).append(name)
    return held[role] or ["pitfalls"]


def _answers(state: State) -> dict[str, Topics]:
    visit = state.last(Stage.PROPOSE)
    answers = visit.answers_of("handover") if visit else []
    return {answer.call.role: answer.topics for answer in answers}


def written(state: State) -> dict[str, list[str]]:
    """Returns what the seats wrote, by topic and in seat order."""
    answers = _answers(state)
    found: dict[str, list[str]] = {name: [] for name in TOPICS}
    for role in state.preset["seats"]:
        for name, said in answers.get(role, {}).items():
            found[name] += [said] if isinstance(said, str) else said
    return found


def missing(state: State) -> dict[str, list[str]]:
    """Returns the topics of each seat that gave no answer."""
    seats = state.preset["seats"]
    answers = _answers(state)
    return {role: topics_of(seats, role) for role in seats if role not in answers}
