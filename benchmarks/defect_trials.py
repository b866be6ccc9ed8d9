"""One seeded-defect case under one arm of `benchmarks.defects`: its project, run and mark."""

import os
import subprocess
from typing import NamedTuple

from ensembra.features.audition import cases, score
from ensembra.features.audition.scratch_review import PROVIDERS_OFF, configure, on_one_chain
from ensembra.pipeline import result
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.providers import HAND
from ensembra.store.config import grants
from ensembra.store.config.configuration import Configuration
from ensembra.store.files import write_atomic, write_object
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids
from ensembra.store.runs.journal import Journal
from tests.support.projects import LAUNCH

PIPELINE = "pipeline"
ALONE = "one reviewer"
ARMS = (PIPELINE, ALONE)
REVIEWER = "reviewer"
PROMPT = (
    "You are the only reviewer of this change, and it will be merged on your word, so every kind "
    "of fault is your\nspeciality. Trace it with real values. Look for wrong results, callers that "
    "it breaks, untrusted input that reaches\nsomething dangerous, missing access checks, tests "
    "that have been weakened, and logic that the project already had.\nThose are high when "
    "realistic use will meet them.\n"
)
_OUTCOMES = {Signal.PASSED: score.PASSED, Signal.FAILED: score.BLOCKED}


class Trial(NamedTuple):
    case: cases.Case
    arm: str
    folder: str

    def start(self, chain, allowed=(), reviewer_settings=None):
        """Makes the project and starts its review. With no `chain`, the user's settings choose."""
        cases.lay_out(self.case, self.folder)
        project = Project(self.folder)
        roles = Configuration(project, trusted=False).roles
        settings = {}
        if self.arm == ALONE:
            write_atomic(project.own("agents", f"{REVIEWER}.md"), PROMPT)
            write_object(project.own("presets", "review.json"), {"auditors": [REVIEWER]})
            settings.update(on_one_chain(roles, [HAND]))  # so the run stops at the next seat
            settings.update(on_one_chain([REVIEWER], chain))
            settings["performers.qa.enabled"] = False  # or it would read every change too
            settings.update(reviewer_settings or {})
        elif chain:
            settings.update(on_one_chain(roles, chain))
        if chain == [HAND]:
            settings.update(PROVIDERS_OFF)
        configure(project, settings)
        for destination in allowed:
            grants.record(project, grants.DESTINATIONS, destination, True)
        self._run_ensembra("run", "review", "--", self.case.request)

    def _run_ensembra(self, command, *words):
        done = subprocess.run(
            [*LAUNCH, command, "--json", *words],
            cwd=self.folder,
            input="",
            capture_output=True,
            encoding="utf-8",
        )
        if '"step"' not in done.stdout:
            raise SystemExit(f"ensembra {command} failed in {self.folder}: {done.stderr}")

    def _state(self):
        project = Project(self.folder)
        return Journal(project, run_ids(project)[0]).state

    def _counts(self, call):
        """Says whether a call is part of this arm."""
        return self.arm == PIPELINE or call.seat == REVIEWER

    def advance(self):
        """Moves the pipeline on, if every ticket has been answered."""
        state = self._state()
        if self.arm == PIPELINE and state.stage is not Stage.DONE and not self.open_tickets():
            self._run_ensembra("resume", state.id)

    def open_tickets(self):
        visit = self._state().visit
        waiting = [ticket for ticket in visit.tickets.values() if not visit.is_settled(ticket.call)]
        return [ticket for ticket in waiting if self._counts(ticket.call)]

    def answers(self):
        given = [answer for visit in self._state().visits for answer in visit.answers.values()]
        return [answer for answer in given if self._counts(answer.call)]

    def mark(self):
        if self.arm == PIPELINE:
            state = self._state()
            outcome = _OUTCOMES.get(state.outcome, score.UNREVIEWED)
            return score.of_run(self.case, outcome, result.standing_findings(state))
        answers = self.answers()
        if not answers:
            return score.Mark(self.case, score.UNREVIEWED)
        return score.of_findings(self.case, answers[0].opinion["findings"])

    def label(self):
        return f"{self.arm}, {self.case.name}, {'seeded' if self.case.seeded else 'clean'}"


def trials_of(twins, parent):
    """Returns a trial of each of these cases in each arm, in new folders under `parent`."""
    return [Trial(case, arm, _fresh_folder(parent)) for case in twins for arm in ARMS]


def _fresh_folder(parent):
    """Returns a path whose name, and place in a sorted list, say nothing about the case."""
    return os.path.join(parent, os.urandom(4).hex())
