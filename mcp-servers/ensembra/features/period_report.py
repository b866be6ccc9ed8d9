"""Rolls up a day or a week. The figures are written at once, and the scribe's sentences later."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import SCRIBE
from ensembra.providers import CLAUDE, HAND
from ensembra.redact import redact
from ensembra.scribe.documents import files
from ensembra.scribe.documents.task_report import UNVERIFIED, consulted_answer
from ensembra.scribe.formats import markdown, terminal
from ensembra.scribe.periods import calendar, figures, report
from ensembra.scribe.periods.records import Figures, TaskRow
from ensembra.store.config.configuration import Configuration
from ensembra.store.files import read_text, write_atomic
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal

if TYPE_CHECKING:  # here and below: a report that asks no model starts faster without these
    from ensembra.conductor.calls.tickets import Dispatch
    from ensembra.conductor.conductor import Conductor

KINDS = calendar.KINDS
NO_SENTENCES = "The scribe did not answer. The report is complete without it."
_SECONDS_TO_WAIT = 90
_LONGEST_QUESTION = 16_000
_QUESTION = (
    "Write two to four sentences to open the {kind} report below: what the work added up to, and "
    "what most needs attention. Use only the report, and repeat none of its numbers. Write in "
    "{language}.\n\n{report}"
)


class Report:
    """A day's or a week's report.

    Making one writes it, with any sentences that the scribe has already given for the same figures.
    """

    def __init__(self, project: Project, kind: str, when: str) -> None:
        period = calendar.period(kind, when)
        self._project = project
        self._owner = f"{kind}-{period.name}"
        self._settings = Configuration(project).settings
        folder = self._settings["reports.folder"]
        self._usual_path = posixpath.join(folder, f"reports/{kind}/{period.name}.md")
        # This file holds the id of the run in which the scribe was asked.
        self._pointer = project.private("periods", self._owner)
        self._figures = figures.collect(project, period)
        self._write()

    def _write(self) -> None:
        asked = self._run_that_asked()
        self.sentences = consulted_answer(asked.state) if asked else ""
        self._blocks = report.whole_report(self._figures, self._usual_path, self.sentences)
        text = markdown.render(self._blocks)
        self.path = files.write(self._project, self._usual_path, self._owner, text)

    def as_json(self) -> Json:
        return {**self._figures, "summary": self.sentences, "documents": [self.path]}

    def as_text(self, whole: bool) -> str:
        """Returns the whole report or one screen of it, and then where it is."""
        if whole:
            parts = [terminal.render(self._blocks)]
        else:
            parts = [terminal.render(report.one_screen(self._figures)), self.sentences]
        where = f"Report: {self.path}"
        if self.path != self._usual_path:
            where += f" ({self._usual_path} has been edited, so it was left alone)"
        return "\n\n".join(filter(None, [*parts, where]))

    def _verified_tasks(self) -> list[TaskRow]:
        return [row for row in self._figures["tasks"] if row["outcome"] != UNVERIFIED]

    def _question(self) -> str:
        """Returns what the scribe is asked. It leaves out the cost, which asking would change."""
        latest: Figures = {**self._figures, "tasks": self._verified_tasks()[-report.MOST_LISTED :]}
        question = _QUESTION.format(
            kind=self._figures["kind"],
            language=self._settings["reports.language"] or "the language of the tasks' titles",
            report=terminal.render(report.work_done(latest, self._usual_path)),
        )
        return redact(question)[:_LONGEST_QUESTION]

    def _run_that_asked(self) -> Journal | None:
        """Returns the run that put these very figures to the scribe, if there is one."""
        with suppress(EnsembraError):
            journal = Journal(self._project, read_text(self._pointer))
            if journal.genuine and journal.state.request == redact(self._question()):
                return journal
        return None

    def wants_sentences(self, hosted: bool) -> bool:
        """Returns whether there is something to say, and a model to say it without the user."""
        if self.sentences or not self._verified_tasks():
            return False
        from ensembra.transports.router import Router

        router = Router.for_project(self._project, self._settings)
        links = list(takewhile(lambda link: link != HAND, router.chain(SCRIBE)))
        if hosted and CLAUDE in links:
            return True
        return any(not router.absent(link, SCRIBE) for link in links)

    def ask_scribe(self, conductor: Conductor, cancel: Cancel) -> list[Dispatch]:
        """Adds the sentences if they come in time, or returns the sub-agent to start first."""
        asked = self._run_that_asked()
        run = asked.id if asked else conductor.consult(SCRIBE, self._question())
        write_atomic(self._pointer, run)
        driver = conductor.driver(run)
        while True:
            step = driver.advance(_SECONDS_TO_WAIT, cancel, lambda line: None)
            if step["step"] == "dispatch" and driver.run.hosted:
                return step["agents"]
            if step["step"] == "done":
                break
            _refuse_or_cancel(conductor, run)
        self._write()
        if not self.sentences:  # the next report may try again, but this one must come to an end
            os.remove(self._pointer)
        return []


def _refuse_or_cancel(conductor: Conductor, run: str) -> None:
    """Gives an open question the refusal that a script would get, and otherwise cancels the run.

    A report is no reason to ask for consent or for more budget.
    """
    from ensembra.conductor import decisions

    with conductor.opened(run) as held:
        question = held.state.question
        if question and question.unattended:
            decisions.decide_unattended(held, question)
        else:
            decisions.decide(held, "cancel", "The report went without the scribe.")
