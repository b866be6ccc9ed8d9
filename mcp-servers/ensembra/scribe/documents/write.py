"""Writes a run's documents. Code supplies every fact; the scribe's prose is optional."""

from __future__ import annotations

import posixpath

from ensembra.pipeline import headline, result
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal
from ensembra.scribe.documents import audit_section, debate, files, task_report
from ensembra.scribe.formats import markdown
from ensembra.scribe.formats.blocks import Block, Heading, Paragraph, link, prose, section, strong
from ensembra.store.project import Project


def write(project: Project, state: State, folder: str) -> list[str]:
    """The paths written, relative to the project, the task report first. Writing again changes nothing."""
    private = state.preset["private"]
    # Reports that do go into git link to a security audit, so its name must not tell what was suspected.
    name = files.slug(state.preset["name"] if private else result.title(state))
    dated, ending = f"{task_report.started(state)}-{name}", files.PRIVATE if private else ".md"
    # A run that ends again keeps its report, though it may have gained a plan and a title since.
    path = report_path(state) or posixpath.join(folder, f"reports/tasks/{dated}{ending}")
    paths = [files.write(project, path, state.id, markdown.render(task_report.report(state)))]
    # The other documents describe a change, so they wait until one has been made and judged.
    for kind in (
        state.preset["documents"] if state.outcome in (Signal.PASSED, Signal.FAILED) else ()
    ):
        if kind == "design":
            path = posixpath.join(folder, f"design/{name}.md")
            title = markdown.render([Heading(f"Design: {result.title(state)}", 1)])
            entry = markdown.render(_design(state, _status(state, paths[0], path)))
            paths.append(files.append(project, path, state.id, title, entry))
        elif kind in _DATED:
            place, blocks = _DATED[kind]
            path = posixpath.join(folder, f"{place}/{dated}{ending}")
            text = markdown.render(blocks(state, _status(state, paths[0], path)))
            paths.append(files.write(project, path, state.id, text))
    return paths


def report_path(state: State) -> str:
    """Where the task report was last written, if it has been."""
    return str(next(iter(state.facts.get("write", {}).get("documents", ())), ""))


def _status(state: State, report: str, here: str) -> Block:
    return Paragraph(
        [
            strong(headline.headline(state)),
            " See the ",
            link("task report", files.relative(report, here)),
            ".",
        ]
    )


def _design(state: State, status: Block) -> list[Block]:
    return [
        Heading(f"{task_report.started(state)}, run {state.id}"),
        status,
        *prose(task_report.written(state).get("design", "")),
        *section("Decision", debate.decision(state), level=3),
        *debate.alternatives(state),
        *section("Files", audit_section.files(state), level=3),
    ]


def _request(state: State, status: Block) -> list[Block]:
    return [
        Heading(f"Request: {result.title(state)}", 1),
        status,
        *section("Requirement", prose(task_report.written(state).get("requirement", ""))),
        *debate.request(state),
        *audit_section.criteria(state),
    ]


def _impact(state: State, status: Block) -> list[Block]:
    undo = f"`ensembra undo {state.id}` puts the files back. It cannot take back what was run or deployed from them."
    return [
        Heading(f"Impact: {result.title(state)}", 1),
        status,
        *prose(task_report.written(state).get("impact", "")),
        *section("What changed", audit_section.files(state)),
        *audit_section.assurance(state, level=2),
        *section("Findings", audit_section.listed(result.standing_findings(state))),
        *debate.dissent(state),
        *section("Rolling back", prose(undo)),
    ]


_DATED = {"request": ("requests", _request), "impact": ("reports/impact", _impact)}
