"""A project's runs, newest first. It loads no rules, because `status` must start fast."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from ensembra.errors import EnsembraError
from ensembra.pipeline import usage
from ensembra.pipeline.model.table import Stage
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids
from ensembra.store.runs.journal import Journal
from ensembra.store.runs.seal import seal_key
from ensembra.text import one_line

if TYPE_CHECKING:  # building the class would slow the start

    class Row(TypedDict, total=False):
        """One run, as `--json` prints it. A damaged one has the reason as its `request`."""

        run: str
        preset: str  # or the role, for a question to one
        stage: str
        outcome: str | None  # None until it has ended
        since: str | None  # what the user last did with its edits
        question: str | None
        request: str
        documents: list[str]
        tokens: int  # what its seats have used
        estimated: bool  # whether some of those were only guessed


SHOWN = 10
_PRESET_WIDTH = 15
_STATUS_WIDTH = 17
_TOKENS_WIDTH = 12
_REQUEST_WIDTH = 60
_NOT_SEARCHED = ("tokens", "estimated")


def rows(project: Project, words: Sequence[str], limit: int = SHOWN) -> list[Row]:
    """Returns the newest runs whose rows have all of the words."""
    wanted = " ".join(words).casefold().split()
    return list(islice(_matching(project, wanted), max(0, limit)))


def _matching(project: Project, words: list[str]) -> Iterator[Row]:
    key = seal_key()
    for run in run_ids(project):
        try:
            row = _row(Journal(project, run, key))
        except (EnsembraError, LookupError, AttributeError, TypeError) as error:
            row = _damaged_row(run, error)
        shown = [value for name, value in row.items() if value and name not in _NOT_SEARCHED]
        text = " ".join(map(str, shown)).casefold()
        if all(word in text for word in words):
            yield row


def _row(journal: Journal) -> Row:
    state = journal.state
    options = state.options
    spent = usage.calls(state)
    row: Row = {
        "run": journal.id,
        # `str`, since a journal that somebody else wrote may hold anything.
        "preset": str(state.preset["name"] or options.get("preset") or options.get("role", "")),
        "stage": state.stage.value,
        "outcome": None,
        "since": "set aside" if state.aside else state.fate_of_edits,
        "question": state.question.text if state.question else None,
        "request": str(state.request),
        "documents": [],
        "tokens": usage.tokens(spent),
        "estimated": usage.is_estimated(spent),
    }
    if state.stage is Stage.DONE:
        row["outcome"] = state.outcome if journal.genuine else "unverified"
        row["documents"] = state.facts["write"]["documents"]
    return row


def _damaged_row(run: str, error: Exception) -> Row:
    return {"run": run, "preset": "", "stage": "done", "outcome": "damaged", "request": str(error)}


def table(found: list[Row], words: Sequence[str]) -> str:
    """Returns a line for each row, or a sentence about why there is none."""
    if found:
        with_tokens = any(row.get("tokens") for row in found)
        return "\n".join(_line(row, with_tokens) for row in found)
    if words:
        return "No run matches."
    return "No runs yet. Start one with /ensembra:run or ensembra run."


def _tokens(row: Row) -> str:
    if not row.get("tokens"):
        return ""
    about = "≈" if row["estimated"] else ""
    return f"{about}{math.ceil(row['tokens'] / 1000):,}k tokens"


def _line(row: Row, with_tokens: bool) -> str:
    status = row["outcome"] or ("needs you" if row["question"] else f"at {row['stage']}")
    if row.get("since"):
        status += f", {row['since']}"
    columns = [
        row["run"],
        one_line(row["preset"], _PRESET_WIDTH).ljust(_PRESET_WIDTH),
        status.ljust(_STATUS_WIDTH),
    ]
    if with_tokens:
        columns.append(_tokens(row).rjust(_TOKENS_WIDTH))
    return "  ".join([*columns, one_line(row["request"], _REQUEST_WIDTH)])
