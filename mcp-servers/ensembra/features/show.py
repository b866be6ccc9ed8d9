"""One run, to read: as text, as a page or as SARIF."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline import result, usage
from ensembra.pipeline.deliberation import consensus
from ensembra.scribe.documents import audit_section, sarif, task_report
from ensembra.scribe.formats import terminal
from ensembra.scribe.page import page
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids, whole_id
from ensembra.store.runs.journal import DamagedJournal, Journal

PAGE_FILE = "run.html"


@contextmanager
def opened(project: Project, name: str) -> Iterator[Journal]:
    """The run whose id is or ends with `name`, or else the latest task."""
    journal = Journal(project, whole_id(project, name)) if name else _latest(project)
    try:
        yield journal
    except task_report.MISSHAPEN:
        if journal.genuine:
            raise
        raise DamagedJournal(
            f"Run {journal.id} has been edited, and can no longer be read."
        ) from None


def _latest(project: Project) -> Journal:
    """A damaged journal is an error here: an older run's findings must not pass for the latest."""
    for run in run_ids(project):
        journal = Journal(project, run)
        if not journal.genuine or journal.state.mode.has_preset:
            return journal
    raise EnsembraError(
        "There is no run in this project yet. Start one with /ensembra:run or ensembra run."
    )


def as_text(journal: Journal) -> str:
    return terminal.render(task_report.report(journal.state, journal.genuine))


def as_json(journal: Journal) -> Json:
    state, genuine = journal.state, journal.genuine
    return {
        "run": state.id,
        "title": result.title(state),
        "request": state.request,
        "preset": state.preset["name"] or None,
        "stage": state.stage.value,
        "outcome": state.outcome if genuine else "unverified",
        "headline": task_report.verdict(state, genuine),
        "consensus": consensus.percent(state, consensus.last_tally(state)) if genuine else None,
        "plan": state.plan["text"] if state.plan else None,
        "files": audit_section.measured(state).get("files", []),
        "findings": result.standing_findings(state),
        "calls": usage.calls(state),
        "documents": state.facts.get("write", {}).get("documents", []),
    }


def as_page(journal: Journal) -> str:
    stored = audit_section.measured(journal.state).get("patch")
    return page.render(journal.state, journal.genuine, journal.get(stored) if stored else "")


def as_sarif(journal: Journal) -> Json:
    return sarif.log(journal.state, journal.genuine)
