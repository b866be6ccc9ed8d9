"""A project's runs, newest first. It loads no rules, because `status` must start fast."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.model.table import Stage
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids
from ensembra.store.runs.journal import Journal
from ensembra.store.runs.seal import seal_key
from ensembra.text import one_line

SHOWN = 10


def rows(project: Project, words: Sequence[str], limit: int = SHOWN) -> list[Json]:
    return list(islice(_matching(project, " ".join(words).casefold().split()), max(0, limit)))


def _matching(project: Project, words: list[str]) -> Iterator[Json]:
    key = seal_key()
    for run in run_ids(project):
        row = _row(project, run, key)
        text = " ".join(str(value) for value in row.values() if value).casefold()
        if all(word in text for word in words):
            yield row


def _row(project: Project, run: str, key: bytes) -> Json:
    try:
        journal = Journal(project, run, key)
        state = journal.state
        done = state.stage is Stage.DONE
        return {
            "run": run,
            "preset": str(
                state.preset.get("name")
                or state.options.get("preset")
                or state.options.get("role", "")
            ),
            "stage": state.stage.value,
            "outcome": (state.outcome if journal.genuine else "unverified") if done else None,
            "since": state.fate_of_edits,
            "question": state.question.text if state.question else None,
            "request": str(state.request),
            "documents": state.facts["write"]["documents"] if done else [],
        }
    except (EnsembraError, LookupError, AttributeError) as error:
        return {
            "run": run,
            "preset": "",
            "stage": "done",
            "outcome": "damaged",
            "request": str(error),
        }


def table(found: list[Json], words: Sequence[str]) -> str:
    lines = []
    for row in found:
        status = row["outcome"] or ("needs you" if row["question"] else f"at {row['stage']}")
        status += f", {row['since']}" if row.get("since") else ""
        lines.append(
            f"{row['run']}  {one_line(row['preset'], 15):15}  {status:17}  {one_line(row['request'], 60)}"
        )
    return "\n".join(lines) or (
        "No run matches." if words else "No runs yet. Start one with /ensembra:run or ensembra run."
    )
