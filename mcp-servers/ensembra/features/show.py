"""One run, to read: as text, as a page or as SARIF."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.features import find_run
from ensembra.json_schema import Json
from ensembra.pipeline import result, usage
from ensembra.pipeline.deliberation import consensus
from ensembra.scribe.documents import audit_section, task_report
from ensembra.scribe.formats import terminal
from ensembra.store.project import Project
from ensembra.store.runs.journal import DamagedJournal, Journal

PAGE_FILE = "run.html"


@contextmanager
def opened(project: Project, name: str) -> Iterator[Journal]:
    """Yields the run whose id is or ends with `name`, or else the latest task.

    If the block trips over a value in an edited journal, that is reported as damage, not as a bug.
    """
    journal = find_run.to_show(project, name)
    try:
        yield journal
    except task_report.MISSHAPEN:
        if journal.genuine:
            raise
        raise DamagedJournal(
            f"Run {journal.id} has been edited, and can no longer be read."
        ) from None


def as_text(journal: Journal) -> str:
    return terminal.render(task_report.report(journal.state, journal.genuine))


def as_json(journal: Journal) -> Json:
    state = journal.state
    genuine = journal.genuine
    return {
        "run": state.id,
        "title": result.title(state),
        "request": state.request,
        "preset": state.preset["name"] or None,
        "stage": state.stage.value,
        "outcome": task_report.outcome(state, genuine),
        "headline": task_report.verdict(state, genuine),
        "consensus": consensus.standing_percent(state) if genuine else None,
        "plan": state.plan["text"] if state.plan else None,
        "files": audit_section.measured_files(state),
        "findings": result.standing_findings(state),
        "calls": usage.calls(state),
        "documents": task_report.written_paths(state),
    }


def as_page(journal: Journal) -> str:
    from ensembra.scribe.page import page  # here, so that plain `show` starts fast

    measure = journal.state.facts.get("measure")
    patch: str = journal.get(measure["patch"]) if measure else ""
    return page.render(journal.state, journal.genuine, patch)


def as_sarif(journal: Journal) -> Json:
    from ensembra.scribe.documents import sarif  # here, so that plain `show` starts fast

    return sarif.log(journal.state, journal.genuine)
