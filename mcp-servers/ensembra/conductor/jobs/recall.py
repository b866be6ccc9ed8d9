"""Picks the lessons and earlier decisions that bear on a run. They are advice: no rule reads them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.pipeline import headline
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scan.index.words import words
from ensembra.store import lessons
from ensembra.store.lessons import Lesson
from ensembra.store.runs.journal import recent_states

MOST = 5
EARLIER_RUNS = 30
_EVERYWHERE = frozenset(
    words("add fix make use new change update remove file code function test always never must")
)


def topic(text: str) -> set[str]:
    return set(words(text)) - _EVERYWHERE


def topic_of(lesson: Lesson) -> set[str]:
    return topic(f"{lesson.text} {lesson.symbol}")


def recall(run: Run, cancel: Cancel) -> Json:
    """Before the plan, by the request's words. Before the audit, only pitfalls, and by the changed files too."""
    state = run.state
    known, faults = lessons.load(run.project)
    for fault in faults[:3]:
        run.note("lessons", f"A lesson was skipped: {fault}")
    if state.stage is Stage.MEASURE:
        changed, likely = [file["path"] for file in state.facts["measure"]["files"]], []
        known = [lesson for lesson in known if lesson.kind in ("pitfall", "note")]
    else:
        changed, likely = [], state.facts["gather"]["files"][:3]
        known += _decisions(run)
    wanted = topic(" ".join([state.request, *(search_terms(state) or ())]))
    scored = [(_relevance(lesson, wanted, likely, changed), lesson) for lesson in known]
    relevant = [lesson for score, lesson in sorted(scored, key=lambda pair: -pair[0]) if score >= 2]
    fresh = [
        lesson for lesson in relevant[: MOST * 4] if not lessons.is_stale(run.project, lesson)
    ][:MOST]
    return {
        "advice": [f"{one.kind}{f' in {one.path}' * bool(one.path)}: {one.text}" for one in fresh]
    }


def _relevance(
    lesson: Lesson, wanted: set[str], likely: Sequence[str], changed: Sequence[str]
) -> float:
    """Two is enough. A long request shares words with anything, so its words count for less."""
    shared = len(wanted & topic_of(lesson)) / math.sqrt(max(1, len(wanted) / 20))
    return shared + (lesson.path in likely) + 2 * (lesson.path in changed)


def _decisions(run: Run) -> Iterator[Lesson]:
    for state in recent_states(run.project, EARLIER_RUNS):
        undone = state.since == "undone"
        if (
            state.outcome == Signal.PASSED
            and state.plan
            and state.plan["by"] == "team"
            and not undone
        ):
            text = f"{headline.title(state)}. {plan.draft(state)['decision']}"[: lessons.MAX_TEXT]
            yield Lesson(state.id, "earlier decision", text, next(iter(state.plan["files"]), ""))
