"""Writes a run's documents. Code supplies every fact; the scribe's prose is optional."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from ensembra.pipeline import headline, result
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.result import Result
from ensembra.scribe.documents import audit_section, debate, files, task_report
from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import (
    Block,
    Heading,
    Paragraph,
    hyperlink,
    prose,
    section,
    strong,
)
from ensembra.store.project import Project


def write(project: Project, state: State, folder: str) -> list[str]:
    """Writes the documents of a run that has ended. Writing again changes nothing.

    Returns their paths, relative to the project, with the task report first.
    """
    finished = result.of(state)
    assert finished is not None
    dated_name = _dated_name(state, finished)
    # A run that ends again keeps its report, though it may have gained a plan and a title since.
    wanted = task_report.last_path(state) or posixpath.join(folder, "reports/tasks", dated_name)
    report = files.write(project, wanted, state.id, markdown.render(task_report.report(state)))
    paths = [report]
    # The other documents describe a change, so they wait until one has been made and judged.
    if finished.outcome not in (Signal.PASSED, Signal.FAILED):
        return paths
    for kind in finished.preset["documents"]:
        if kind == "design":
            path = posixpath.join(folder, "design", f"{_name(finished)}.md")
            title = markdown.render([Heading(f"Design: {finished.title}", 1)])
            entry = markdown.render(_design_entry(state, _status(state, report, path)))
            paths.append(files.append(project, path, state.id, title, entry))
        elif kind in _DATED:
            path = posixpath.join(folder, _DATED[kind].folder, dated_name)
            blocks = _DATED[kind].blocks(state, finished, _status(state, report, path))
            paths.append(files.write(project, path, state.id, markdown.render(blocks)))
    return paths


def refresh_report(project: Project, state: State) -> None:
    """Writes the task report anew, unless somebody has edited or removed it."""
    path = task_report.last_path(state)
    if path:
        files.rewrite(project, path, state.id, markdown.render(task_report.report(state)))


def _name(finished: Result) -> str:
    # Reports that do go into git point to a private one, so its name must not tell what was
    # suspected.
    return files.slug(finished.preset["name"] if finished.preset["private"] else finished.title)


def _dated_name(state: State, finished: Result) -> str:
    ending = files.PRIVATE if finished.preset["private"] else ".md"
    return f"{task_report.started(state)}-{_name(finished)}{ending}"


def _status(state: State, report: str, here: str) -> Block:
    """Returns the verdict, and the way from the document at `here` to the task report."""
    to_report = hyperlink("task report", files.relative(report, here))
    return Paragraph([strong(headline.headline(state)), " See the ", to_report, "."])


def _design_entry(state: State, status: Block) -> list[Block]:
    return [
        Heading(f"{task_report.started(state)}, run {state.id}"),
        status,
        *prose(task_report.scribes_prose(state).get("design", "")),
        *section("Decision", debate.decision(state), level=3),
        *debate.alternatives(state),
        *section("Files", audit_section.changed_files(state), level=3),
    ]


def _request(state: State, finished: Result, status: Block) -> list[Block]:
    return [
        Heading(f"Request: {finished.title}", 1),
        status,
        *section("Requirement", prose(task_report.scribes_prose(state).get("requirement", ""))),
        *debate.request(state),
        *audit_section.criteria(state),
    ]


def _impact(state: State, finished: Result, status: Block) -> list[Block]:
    undo = (
        f"`ensembra undo {state.id}` puts the files back. It cannot take back what was run or "
        "deployed from them."
    )
    return [
        Heading(f"Impact: {finished.title}", 1),
        status,
        *prose(task_report.scribes_prose(state).get("impact", "")),
        *section("What changed", audit_section.changed_files(state)),
        *audit_section.checks_and_risk(state, level=2),
        *section("Findings", audit_section.findings_list(finished.findings)),
        *debate.dissent(state),
        *section("Rolling back", prose(undo)),
    ]


class _Dated(NamedTuple):
    """A kind of document of which each run has its own. A design grows from run to run instead."""

    folder: str
    blocks: Callable[[State, Result, Block], list[Block]]


_DATED = {"request": _Dated("requests", _request), "impact": _Dated("reports/impact", _impact)}
