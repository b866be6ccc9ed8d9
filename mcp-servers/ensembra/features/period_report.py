"""Rolls up a day or a week. The figures are written at once; the scribe's sentences are added afterwards."""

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
from ensembra.pipeline.model.table import Stage
from ensembra.redact import redact
from ensembra.scribe.documents import files
from ensembra.scribe.formats import markdown, terminal
from ensembra.scribe.periods import calendar, figures
from ensembra.scribe.periods import report as period
from ensembra.store.config import grants, settings
from ensembra.store.files import read_text, write_atomic
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal

if TYPE_CHECKING:
    from ensembra.conductor.conductor import Conductor

KINDS = calendar.KINDS
NO_SENTENCES = "The scribe did not answer. The report is complete without it."
PROSE_SECONDS = 90
MAX_QUESTION = 16_000
_QUESTION = (
    "Write two to four sentences to open the {kind} report below: what the work added up to, and what most needs "
    "attention. Use only the report, and repeat none of its numbers. Write in {language}.\n\n{report}"
)


class Report:
    """Making one writes it, with any sentences that the scribe has already given for the same figures."""

    def __init__(self, project: Project, kind: str, when: str) -> None:
        span = calendar.period(kind, when)
        self._project, self._owner = project, f"{kind}-{span.name}"
        self._settings = settings.in_force(project)
        self._wanted = posixpath.join(
            self._settings["reports.folder"], f"reports/{kind}/{span.name}.md"
        )
        self._pointer = project.private(
            "periods", self._owner
        )  # names the run in which the scribe was asked
        self._figures = figures.figures(project, span)
        self._write()

    def _write(self) -> None:
        asked = self._asked()
        consulted = asked.state.last(Stage.CONSULT) if asked else None
        self.sentences = (
            "".join(answer.body["answer"] for answer in consulted.answers.values())
            if consulted
            else ""
        )
        self._blocks = period.report(self._figures, self._wanted, self.sentences)
        self.path = files.write(
            self._project, self._wanted, self._owner, markdown.render(self._blocks)
        )

    def as_json(self) -> Json:
        return {**self._figures, "summary": self.sentences, "documents": [self.path]}

    def as_text(self, whole: bool) -> str:
        kept = f" ({self._wanted} has been edited, so it was left alone)" * (
            self.path != self._wanted
        )
        shown = terminal.render(self._blocks if whole else period.brief(self._figures))
        return "\n\n".join(
            filter(None, [shown, "" if whole else self.sentences, f"Report: {self.path}{kept}"])
        )

    def _question(self) -> str:
        """Without the cost, which asking would change."""
        verified = [row for row in self._figures["tasks"] if row["outcome"] != "unverified"]
        report = terminal.render(
            period.work({**self._figures, "tasks": verified[-period.LISTED :]}, self._wanted)
        )
        language = self._settings["reports.language"] or "the language of the tasks' titles"
        return redact(
            _QUESTION.format(kind=self._figures["kind"], language=language, report=report)
        )[:MAX_QUESTION]

    def _asked(self) -> Journal | None:
        """The run that put these very figures to the scribe, if there is one."""
        with suppress(EnsembraError):
            journal = Journal(self._project, read_text(self._pointer))
            if journal.genuine and journal.state.request == redact(self._question()):
                return journal
        return None

    def wants_sentences(self, hosted: bool) -> bool:
        """Whether there is something to say, and a model that can say it with nothing asked of the user."""
        if self.sentences or not set(self._figures["outcomes"]) - {"unverified"}:
            return False
        from ensembra.transports.core.link import CLAUDE, HAND
        from ensembra.transports.router import Router

        router = Router(self._settings, lambda: grants.allowed(self._project, grants.DESTINATIONS))
        links = list(takewhile(lambda link: link != HAND, router.chain(SCRIBE)))
        return (hosted and CLAUDE in links) or any(
            not router.absent(link, SCRIBE) for link in links
        )

    def ask_scribe(self, conductor: Conductor, cancel: Cancel) -> list[Json]:
        """Adds the sentences if they come in time, or returns the sub-agent that the host must start first."""
        from ensembra.conductor import decisions

        asked = self._asked()
        run = asked.id if asked else conductor.consult(SCRIBE, self._question())
        write_atomic(self._pointer, run)
        driver = conductor.driver(run)
        while True:
            step = driver.advance(PROSE_SECONDS, cancel, lambda line: None)
            if step["step"] == "done":
                self._write()
                if (
                    not self.sentences
                ):  # the next report may try again, but this one must come to an end
                    os.remove(self._pointer)
                return []
            if step["step"] == "dispatch" and driver.run.hosted:
                return list(step["agents"])
            # A report is no reason to ask for consent or for more budget, so each question gets a script's refusal.
            with conductor.opened(run) as held:
                refusal = held.state.question.unattended if held.state.question else ""
                decisions.decide(
                    held,
                    refusal or "cancel",
                    "" if refusal else "The report went without the scribe.",
                )
