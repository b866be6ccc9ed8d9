"""Picks the lessons and earlier decisions that bear on a run. No rule reads them: they advise."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.pipeline import result
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.model.facts import RecallFacts
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scan.index.words import words
from ensembra.store import lessons
from ensembra.store.cited_code import covers
from ensembra.store.lessons import Lesson
from ensembra.store.runs.journal import recent_states

MOST = 5
EARLIER_RUNS = 30
_MOST_CHECKED_FOR_STALENESS = 20
_MOST_FAULTS = 3
_LIKELY_FILES = 3
_USUAL_WORDS = 20  # in a request; beyond this, each word counts for less
# A lesson scores one for each word that it shares with the request, and these for its file.
_IN_A_LIKELY_FILE = 1
_IN_A_CHANGED_FILE = 2
_ENOUGH = 2
_EVERYWHERE = frozenset(
    words("add fix make use new change update remove file code function test always never must")
)


def topic(text: str) -> set[str]:
    return set(words(text)) - _EVERYWHERE


def topic_of(lesson: Lesson) -> set[str]:
    return topic(f"{lesson.text} {lesson.symbol}")


def recall(run: Run, cancel: Cancel) -> RecallFacts:
    """Returns advice for the plan or, before an audit, the pitfalls that the diff may have met."""
    state = run.state
    known, faults = lessons.load(run.project)
    for fault in faults[:_MOST_FAULTS]:
        run.note("lessons", f"A lesson was skipped: {fault}")
    if state.stage is Stage.MEASURE:
        known = [lesson for lesson in known if lesson.kind in ("pitfall", "note")]
        files = [file["path"] for file in state.facts["measure"]["files"]]
        for_a_file = _IN_A_CHANGED_FILE
    else:
        known += _earlier_decisions(run)
        files = state.facts["gather"]["files"][:_LIKELY_FILES]
        for_a_file = _IN_A_LIKELY_FILE
    cited = {lesson.path for lesson in known}
    by_file = {path: for_a_file for path in cited if covers(run.project.root, path, files)}
    wanted = topic(" ".join([state.request, *(search_terms(state) or ())]))

    def score(lesson: Lesson) -> float:
        shared = len(wanted & topic_of(lesson))
        # A long request shares words with anything.
        return shared / math.sqrt(max(1, len(wanted) / _USUAL_WORDS)) + by_file.get(lesson.path, 0)

    relevant = [lesson for lesson in known if score(lesson) >= _ENOUGH]
    relevant.sort(key=lambda lesson: lesson.path not in files)  # in a tie, the narrower comes first
    best = sorted(relevant, key=score, reverse=True)[:_MOST_CHECKED_FOR_STALENESS]
    fresh = lessons.fresh(run.project, best)
    return {"advice": [_as_advice(lesson) for lesson in fresh[:MOST]]}


def _as_advice(lesson: Lesson) -> str:
    where = f" in {lesson.path}" if lesson.path else ""
    return f"{lesson.kind}{where}: {lesson.text}"


def _earlier_decisions(run: Run) -> Iterator[Lesson]:
    for state in recent_states(run.project, EARLIER_RUNS):
        if state.outcome != Signal.PASSED or state.fate_of_edits == "undone":
            continue
        earlier = result.of(state)
        if earlier and earlier.plan and earlier.decision:
            text = f"{earlier.title}. {earlier.decision}"[: lessons.MAX_TEXT]
            path = next(iter(earlier.plan["files"]), "")
            yield Lesson(earlier.run, "earlier decision", text, path)
