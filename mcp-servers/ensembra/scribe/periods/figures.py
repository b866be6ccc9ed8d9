"""The figures of a day or a week, from the journals and from git."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator

from ensembra.errors import EnsembraError
from ensembra.git import GitError, git
from ensembra.json_schema import Json
from ensembra.pipeline import result, usage
from ensembra.pipeline.audit import findings, rework
from ensembra.pipeline.deliberation import consensus, plan
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.redact import redact
from ensembra.scribe.documents import debate, provenance, task_report, write
from ensembra.scribe.periods.calendar import Period
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids
from ensembra.store.runs.journal import Journal
from ensembra.store.runs.seal import seal_key
from ensembra.text import counted


def figures(project: Project, period: Period) -> Json:
    """A task belongs to each period in which it was worked on, and a call only to the one in which it was made."""
    start, end = period.edges()
    key = seal_key()
    tasks, damaged = [], []
    providers: dict[str, Json] = {}
    faults: Counter[str] = Counter()
    for run in _candidates(project, period):
        try:
            journal = Journal(project, run, key)
            state = journal.state
            events = [event for event in state.events if start <= event["at"] < end]
            # A question to one role is no task, nor is a request that ended without a team.
            if events and state.mode.has_preset and (state.has_team or not state.ending):
                tasks.append(
                    (
                        events[0]["at"],
                        _task(state) if journal.genuine else _blank(state, "unverified"),
                    )
                )
        except (EnsembraError, OSError, *task_report.MISSHAPEN):
            damaged.append(run)
            continue
        if journal.genuine:
            _add_calls(providers, [event["by"] for event in events if "by" in event])
            faults.update(provenance.failure(event) for event in events if event["kind"] == "tried")
    rows = [row for _, row in sorted(tasks, key=lambda pair: pair[0])]
    rates = [row["consensus"] for row in rows if row["consensus"] is not None]
    return {
        "kind": period.kind,
        "period": period.name,
        "first": period.first.isoformat(),
        "last": period.last.isoformat(),
        "outcomes": dict(Counter(row["outcome"] for row in rows).most_common()),
        "consensus": sum(rates) // len(rates) if rates else None,
        "reworks": sum(row["reworks"] for row in rows),
        "tasks": rows,
        "providers": dict(sorted(providers.items())),
        "off_claude": provenance.off_claude(list(providers.values())) if providers else None,
        "fallbacks": dict(faults.most_common()),
        **_commits(project, start, end),
        "damaged": damaged,
    }


def _candidates(project: Project, period: Period) -> Iterator[str]:
    """An id has the day on which its run began, and a journal's last write is the latest that it was worked on."""
    first, last, start = f"{period.first:%y%m%d}", f"{period.last:%y%m%d}", period.edges()[0]
    folder = project.own("runs")
    for run in run_ids(project):
        if run[:6] <= last and (
            run[:6] >= first or os.path.getmtime(f"{folder}/{run}/journal.jsonl") >= start
        ):
            yield run


def _is_private(state: State) -> bool:
    """A security audit's report is kept out of git, and this one is not."""
    return bool(state.preset["private"] or state.options.get("preset") == "security-audit")


def _blank(state: State, outcome: str) -> Json:
    title = "Security audit" if _is_private(state) else result.title(state)
    row = {"run": state.id, "title": title, "preset": "", "outcome": outcome, "consensus": None}
    return {
        **row,
        "reworks": 0,
        "report": "",
        "taken": {},
        "missed": {},
        "decisions": [],
        "open": [],
        "next": [],
    }


def _task(state: State) -> Json:
    row = _blank(state, state.outcome or "unfinished")
    row.update(preset=state.preset.get("name", ""), report=write.report_path(state))
    found = (
        []
        if state.outcome == "cancelled"
        else [f for f in result.standing_findings(state) if f["located"]]
    )
    way_on = [task_report.way_on(state)] if task_report.way_on(state) else []
    if _is_private(state):
        return {**row, "open": [counted(len(found), "finding")] if found else [], "next": way_on}
    detail = task_report.ending(state)
    decided = (
        [plan.draft(state).get("decision")] if state.plan and state.plan["by"] != "user" else []
    )
    standing = [
        findings.describe(blocker).partition(":\n")[0]
        for blocker in detail.get("blockers") or found
    ]
    row.update(
        consensus=consensus.percent(state, consensus.last_tally(state)),
        reworks=len(rework.reworks(state)),
        decisions=decided
        + [visit.detail["overruled"] for visit in state.visits if "overruled" in visit.detail],
        open=[state.question.text] if state.question else detail.get("points") or standing,
        next=way_on + task_report.written(state).get("next_steps", []),
    )
    if state.last(Stage.PLAN):
        row.update(taken=debate.reused(state), missed=plan.missed_reuse(state))
    return row


def _add_calls(providers: dict[str, Json], records: list[Json]) -> None:
    """A provider's total has the shape of one call's record, so whatever reads records can read it."""
    for by in filter(usage.is_spending, records):
        if by["link"] not in providers:
            providers[by["link"]] = {
                "link": by["link"],
                "calls": 0,
                "tokens_in": 0,
                "tokens_out": 0,
            }
        total = providers[by["link"]]
        total["calls"] += 1
        total["tokens_in"] += by.get("tokens_in", 0)
        total["tokens_out"] += by.get("tokens_out", 0)
        if by.get("estimated"):
            total["estimated"] = True


def _commits(project: Project, start: float, end: float) -> Json:
    """Those of every local branch, since a day's work is often on more than one."""
    if not os.path.exists(os.path.join(project.root, ".git")):
        return {"commits": []}
    within = (
        f"--max-age={max(0, start):.0f}",
        f"--min-age={max(1, end - 1):.0f}",
        "--no-merges",
        "--reverse",
    )
    form = ("--format=%h%x00%an%x00%s", "--encoding=UTF-8")
    try:
        listed = git(
            project.root, "log", *within, *form, "--ignore-missing", "--branches", "HEAD", "--"
        )
    except GitError as error:
        return {"commits": [], "git_error": str(error)}
    rows = (
        line.split("\0") for line in redact(listed.decode("utf-8", "replace")).split("\n") if line
    )
    return {"commits": [dict(zip(("commit", "author", "subject"), row)) for row in rows]}
