"""What a daily or weekly report says of one run. These reports go into git."""

from __future__ import annotations

from contextlib import suppress

from ensembra.errors import EnsembraError
from ensembra.pipeline import headline, result
from ensembra.pipeline.audit import findings, rework
from ensembra.pipeline.deliberation import consensus, plan
from ensembra.pipeline.model.records import Blocker, Detail
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.scribe.documents import debate, task_report
from ensembra.scribe.periods.records import TaskRow
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from ensembra.text import counted


def is_task(state: State) -> bool:
    """Returns False for a question to one role, and for a request that ended without a team."""
    return state.mode.has_preset and (state.has_team or not state.ending)


def row_of(journal: Journal) -> TaskRow:
    state = journal.state
    is_private = _is_private(journal.project, state)
    row = _unverified_row(state.id, "Security audit" if is_private else result.title(state))
    if not journal.genuine:
        return row
    row["preset"] = state.preset["name"]
    row["outcome"] = state.outcome or "unfinished"
    row["since"] = state.fate_of_edits
    row["report"] = task_report.last_path(state)
    if is_private:
        _add_what_gives_nothing_away(row, state)
    else:
        _add_everything(row, state)
    return row


def amended_by(state: State) -> str | None:
    """Returns the run whose change this one has had judged anew, if there is one."""
    is_amendment = "earlier" in state.options and "milestone" not in state.options
    is_judged = state.outcome in (Signal.PASSED, Signal.FAILED)
    if is_amendment and is_judged and state.fate_of_edits != "undone":
        return state.options["earlier"]["run"]
    return None


def mark_amended(row: TaskRow) -> None:
    """Leaves what is still open, and what to do about it, to the amendment's own row."""
    row["since"] = row["since"] or "amended"
    row["open"] = []
    row["next"] = []


def _is_private(project: Project, state: State) -> bool:
    if state.has_team:
        return state.preset["private"]
    return "preset" in state.options and _is_private_preset(project, state.options["preset"])


def _is_private_preset(project: Project, name: str) -> bool:
    """Returns whether the preset is private either as it is built in or as the project has it.

    A run with no team may be waiting for the user to accept the project's files. They are read here
    even so, since all that they can do is to have more left out.
    """
    from ensembra.store.config.configuration import Configuration  # here, as few reports need it

    for trusted in (False, True):
        with suppress(EnsembraError, OSError):
            preset = Configuration(project, trusted).presets.get(name)
            if preset and preset["private"]:
                return True
    return False


def _unverified_row(run: str, title: str) -> TaskRow:
    return {
        "run": run,
        "title": title,
        "preset": "",
        "outcome": task_report.UNVERIFIED,
        "since": None,
        "consensus": None,
        "reworks": 0,
        "report": "",
        "taken": {},
        "missed": {},
        "decisions": [],
        "open": [],
        "next": [],
    }


def _add_what_gives_nothing_away(row: TaskRow, state: State) -> None:
    found = _located_findings(state)
    if found:
        row["open"] = [counted(len(found), "finding")]
    command = headline.next_step_in_a_report(state)
    if command:
        row["next"] = [command]


def _add_everything(row: TaskRow, state: State) -> None:
    row["consensus"] = consensus.standing_percent(state)
    row["reworks"] = len(rework.reworks(state))
    if state.fate_of_edits == "undone":
        return
    row["decisions"] = _decisions(state)
    row["open"] = _open_items(state)
    row["next"] = task_report.next_steps(state)
    if state.last(Stage.PLAN):
        row["taken"] = debate.reused(state)
        row["missed"] = plan.missed_reuse(state)


def _decisions(state: State) -> list[str]:
    overrulings = debate.overrulings(state)
    if state.plan and state.plan["by"] == "team":
        return [plan.draft(state)["decision"], *overrulings]
    return overrulings


def _open_items(state: State) -> list[str]:
    """Returns the first that there is of: a question, points in dispute, blockers and findings."""
    if state.question:
        return [state.question.text]
    detail: Detail = state.ending.detail if state.ending else {}
    if detail.get("points"):
        return detail["points"]
    blockers = detail.get("blockers") or _located_findings(state)
    return list(map(_without_output, blockers))


def _without_output(blocker: Blocker) -> str:
    """Returns all of a finding, and of a failing check only the line above its output."""
    description = findings.describe(blocker)
    return description if findings.as_finding(blocker) else description.partition(":\n")[0]


def _located_findings(state: State) -> list[Blocker]:
    if state.outcome == Signal.CANCELLED:
        return []
    return [finding for finding in result.standing_findings(state) if finding["located"]]
