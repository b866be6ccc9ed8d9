"""The figures of a day or a week, from the journals and from git.

A task belongs to each period in which it was worked on, and a call only to the one in which it was
made.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.git import GitError, git
from ensembra.pipeline import usage
from ensembra.pipeline.model.records import By
from ensembra.redact import redact
from ensembra.scribe.documents import provenance, task_report
from ensembra.scribe.periods import task_row
from ensembra.scribe.periods.calendar import Period
from ensembra.scribe.periods.records import Commit, Commits, Figures, ProviderTotal, TaskRow
from ensembra.store.project import Project
from ensembra.store.runs.ids import JOURNAL, run_ids
from ensembra.store.runs.journal import Journal
from ensembra.store.runs.seal import seal_key

if TYPE_CHECKING:  # building the records' classes would slow the start of `report`
    from ensembra.pipeline.model.events import Event


class _Task(NamedTuple):
    began: float  # within the period
    row: TaskRow


class _Spending:
    """The sum of many runs' calls."""

    def __init__(self) -> None:
        self.providers: dict[str, ProviderTotal] = {}
        self.failures: Counter[str] = Counter()

    def add(self, calls: list[By], events: list[Event]) -> None:
        for by in calls:
            self._add_call(by)
        for event in events:
            if event["kind"] == "tried":
                self.failures[provenance.failure(event)] += 1

    def _add_call(self, by: By) -> None:
        link = by["link"]
        if link not in self.providers:
            self.providers[link] = {"link": link, "calls": 0, "tokens_in": 0, "tokens_out": 0}
        total = self.providers[link]
        total["calls"] += 1
        total["tokens_in"] += by.get("tokens_in", 0)
        total["tokens_out"] += by.get("tokens_out", 0)
        if "cache_read" in by:
            total["cache_read"] = total.get("cache_read", 0) + by["cache_read"]
        if "cache_write" in by:
            total["cache_write"] = total.get("cache_write", 0) + by["cache_write"]
        if by.get("estimated"):
            total["estimated"] = True


def collect(project: Project, period: Period) -> Figures:
    """Returns the period's figures. A journal that cannot be read is named, and stops nothing."""
    start = period.start
    end = period.end
    key = seal_key()
    tasks = []
    damaged = []
    amended = set()
    spending = _Spending()
    for run in _runs_that_may_be_in(project, period):
        try:
            journal = Journal(project, run, key)
            events = [event for event in journal.state.events if start <= event["at"] < end]
            if events and task_row.is_task(journal.state):
                tasks.append(_Task(events[0]["at"], task_row.row_of(journal)))
        except (EnsembraError, OSError, *task_report.MISSHAPEN):
            damaged.append(run)
            continue
        if journal.genuine:
            spending.add(usage.calls_between(journal.state.events, start, end), events)
            amended.add(task_row.amended_by(journal.state))
    rows = [task.row for task in sorted(tasks, key=lambda task: task.began)]
    for row in rows:
        if row["run"] in amended:
            task_row.mark_amended(row)
    totals = list(spending.providers.values())
    return {
        "kind": period.kind,
        "period": period.name,
        "first": period.first.isoformat(),
        "last": period.last.isoformat(),
        "outcomes": dict(Counter(row["outcome"] for row in rows).most_common()),
        "consensus": _mean_consensus(rows),
        "reworks": sum(row["reworks"] for row in rows),
        "tasks": rows,
        "providers": dict(sorted(spending.providers.items())),
        "off_claude": provenance.percent_off_claude(totals) if totals else None,
        "fallbacks": dict(spending.failures.most_common()),
        **_commits(project, period),
        "damaged": damaged,
    }


def _runs_that_may_be_in(project: Project, period: Period) -> Iterator[str]:
    """Yields runs without reading them.

    An id has the day on which its run began, and a journal's last write is the latest that the run
    was worked on.
    """
    first_day = f"{period.first:%y%m%d}"
    last_day = f"{period.last:%y%m%d}"
    start = period.start
    folder = project.own("runs")
    for run in run_ids(project):
        began = run.partition("-")[0]
        if began > last_day:
            continue
        if began >= first_day or os.path.getmtime(f"{folder}/{run}/{JOURNAL}") >= start:
            yield run


def _mean_consensus(rows: list[TaskRow]) -> int | None:
    rates = [row["consensus"] for row in rows if row["consensus"] is not None]
    return sum(rates) // len(rates) if rates else None


def _commits(project: Project, period: Period) -> Commits:
    """Returns the commits of every local branch, since a day's work is often on more than one."""
    if not os.path.exists(os.path.join(project.root, ".git")):
        return {"commits": []}
    within = [f"--max-age={max(0, period.start):.0f}", f"--min-age={max(1, period.end - 1):.0f}"]
    form = ["--no-merges", "--reverse", "--format=%h%x00%an%x00%s", "--encoding=UTF-8"]
    branches = ["--ignore-missing", "--branches", "HEAD"]
    try:
        output = git(project.root, "log", *within, *form, *branches, "--")
    except GitError as error:
        return {"commits": [], "git_error": str(error)}
    lines = redact(output.decode("utf-8", "replace")).split("\n")
    return {"commits": [_commit(line) for line in lines if line]}


def _commit(line: str) -> Commit:
    commit, _, rest = line.partition("\0")
    author, _, subject = rest.partition("\0")
    return {"commit": commit, "author": author, "subject": subject}
