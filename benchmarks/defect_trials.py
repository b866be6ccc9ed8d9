"""One seeded-defect case under one arm of `benchmarks.defects`: its project, its run and its mark."""

import os
import subprocess
from typing import NamedTuple

from ensembra.features.audition import cases, score
from ensembra.features.audition.scratch_review import NO_PROVIDERS, configure, seated
from ensembra.pipeline import result
from ensembra.pipeline.model.table import Stage
from ensembra.providers import HAND
from ensembra.store.config import grants
from ensembra.store.config import roles as agents
from ensembra.store.files import write_atomic, write_object
from ensembra.store.project import Project
from ensembra.store.runs.ids import run_ids
from ensembra.store.runs.journal import Journal
from tests.support.projects import LAUNCH

PIPELINE, ALONE = ARMS = ("pipeline", "one reviewer")
REVIEWER = "reviewer"
PROMPT = """You are the only reviewer of this change, and it will be merged on your word, so every kind of fault is your
speciality. Trace it with real values. Look for wrong results, callers that it breaks, untrusted input that reaches
something dangerous, missing access checks, tests that have been weakened, and logic that the project already had.
Those are high when realistic use will meet them.
"""
_OUTCOMES = {"passed": score.PASSED, "failed": score.BLOCKED}


class Trial(NamedTuple):
    case: cases.Case
    arm: str
    folder: str

    def start(self, chain, allowed=(), reviewer=None):
        """With no `chain`, the pipeline's seats follow the user's settings. `reviewer` holds that role's settings."""
        cases.lay_out(self.case, self.folder)
        project = Project(self.folder)
        roles = agents.load(project, False)
        values = seated(roles, chain) if chain else {}
        if self.arm == ALONE:  # the run stops at the next seat, which nobody takes
            write_atomic(project.own("agents", f"{REVIEWER}.md"), PROMPT)
            write_object(project.own("presets", "review.json"), {"auditors": [REVIEWER]})
            values = {**seated(roles, [HAND]), **seated([REVIEWER], chain), **(reviewer or {})}
        configure(project, {**values, **(NO_PROVIDERS if chain == [HAND] else {})})
        for destination in allowed:
            grants.record(project, grants.DESTINATIONS, destination, True)
        self._ensembra("run", "review", "--", self.case.request)
        return self

    def _ensembra(self, command, *words):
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

    def advance(self):
        state = self._state()
        if self.arm == PIPELINE and state.stage is not Stage.DONE and not self.tickets():
            self._ensembra("resume", state.id)

    def tickets(self):
        visit = self._state().visit
        waiting = [ticket for ticket in visit.tickets.values() if not visit.is_settled(ticket.call)]
        return [
            ticket for ticket in waiting if self.arm == PIPELINE or ticket.call.seat == REVIEWER
        ]

    def answers(self):
        given = [answer for visit in self._state().visits for answer in visit.answers.values()]
        return [answer for answer in given if self.arm == PIPELINE or answer.call.seat == REVIEWER]

    def mark(self):
        if self.arm == ALONE:
            given = self.answers()
            return (
                score.of_answer(self.case, given[0].body)
                if given
                else score.Mark(self.case, score.UNREVIEWED)
            )
        state = self._state()
        return score.marked(
            self.case,
            _OUTCOMES.get(state.outcome, score.UNREVIEWED),
            result.standing_findings(state),
        )


def fresh_folder(parent):
    """Its name says nothing about the case, and neither does its place in a sorted list."""
    return os.path.join(parent, os.urandom(4).hex())
