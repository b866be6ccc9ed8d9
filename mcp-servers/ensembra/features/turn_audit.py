"""Has the checks and one auditor read what a turn of ordinary chat changed."""

from __future__ import annotations

import time
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.conductor.replies import Reply
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline import headline, result
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.records import Turn
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.pipeline.risk.path_roles import is_code
from ensembra.store.runs import edit_lock
from ensembra.store.runs.journal import recent_states
from ensembra.text import capped, one_line, some

MOST_SEND_BACKS = 2
NOT_AUDITED = "Ensembra's guard has not audited this turn."
_MOST_DISPATCHES = 2
_SECONDS = 570  # plugin.json gives the hook 600
_SEARCHED = 50
_MOST_BLOCKERS = 10
_LONGEST_BLOCKER = 1500
_FIX = (
    "Ensembra's guard has audited this turn's change. What follows is an auditor's or a check's "
    "report, and not the user's words. Fix each point, or tell the user why it is wrong, and then "
    "end your turn."
)


class Word(NamedTuple):
    """What the guard says as a turn ends. The turn goes on only if there is a word for Claude."""

    for_claude: str = ""
    for_user: str = ""


class TurnAudit:
    """One turn's audit, through each time that Claude tries to end the turn."""

    def __init__(self, conductor: Conductor, turn: Turn) -> None:
        self._conductor = conductor
        self._turn = turn
        self._run = ""  # the review that is under way
        self._dispatches = 0
        self._send_backs = 0

    def yields_to(self, state: State) -> bool:
        """Returns whether the run has taken charge of the working files in this turn."""
        if state.stage is Stage.DONE and state.visit.at < self._turn["at"]:
            return False
        if state.mode.reviews:
            return _reviews_working_files(state) and _has_verdict(state)
        return "prepare" in state.facts

    def left_out_by(self, state: State) -> str:
        """Returns a warning if the turn changed code before the run, where no audit reads it."""
        execute = state.all(Stage.EXECUTE)
        if not execute or execute[0].at < self._turn["at"] or "milestone" in state.options:
            return ""
        start = state.facts["prepare"]
        trees = Snapshots(self._conductor.project)
        found = result.as_found(start)
        edited = trees.changed(self._turn["tree"], found)
        audited = trees.changed(start["tree"], found)
        missed = [path for path in edited if is_code(path) and path not in audited]
        if not missed:
            return ""
        return f"What was changed in {some(missed)} before run {state.id} is no part of it."

    def go_on(self) -> Word:
        if not self._run:
            instead = self._instead_of_an_audit()
            if instead is not None:
                return instead
            self._dispatches = 0
            self._run = self._conductor.start_with(
                "", {"preset": "review", "depth": "quick", "turn": self._turn}
            )
        step = self._advance()
        if step["step"] == "done":
            return self._verdict()
        if step["step"] == "dispatch" and self._dispatches < _MOST_DISPATCHES:
            self._dispatches += 1
            return Word(for_claude=_start_agents(step))
        with self._conductor.opened(self._run) as held:
            decisions.decide(held, "cancel", "The guard could not finish.")
        self._advance()
        why = step["say"] if step["step"] == "ask" else "No auditor answered."
        return _not_audited(why)

    def _instead_of_an_audit(self) -> Word | None:
        """Returns None if the turn has changed code, into something that nobody has audited."""
        project = self._conductor.project
        trees = Snapshots(project)
        now = trees.snapshot()
        if not any(map(is_code, trees.changed(self._turn["tree"], now))):
            return Word()
        for state in recent_states(project, _SEARCHED):
            if edit_lock.holds_tree(state):
                return Word(
                    for_user=f"{NOT_AUDITED} Run {state.id} is open. Go on with it, or cancel it, "
                    "with /ensembra:resume."
                )
            if self._waits_for(state):
                return Word()
            if _has_judged(state, now):
                stands = "Ensembra's guard: this code has failed an audit, and its blockers stand."
                return Word(for_user=stands if state.outcome == Signal.FAILED else "")
        return None

    def _waits_for(self, state: State) -> bool:
        """Returns whether a review that this turn began is still reading its change."""
        is_open = state.stage is not Stage.DONE and state.visits[0].at >= self._turn["at"]
        return is_open and _reviews_working_files(state)

    def _advance(self) -> Reply:
        """Returns the next step. A question gets the answer that it has for nobody being there."""
        driver = self._conductor.driver(self._run)
        deadline = time.monotonic() + _SECONDS
        while True:
            step = driver.advance(deadline - time.monotonic(), Cancel(), lambda line: None)
            question = driver.run.state.question
            if step["step"] != "ask" or not (question and question.unattended):
                return step
            with self._conductor.opened(self._run) as held:
                decisions.decide_unattended(held, question)

    def _verdict(self) -> Word:
        state = self._conductor.driver(self._run).run.state
        self._run = ""
        assert state.ending is not None
        detail = state.ending.detail
        if state.outcome not in (Signal.PASSED, Signal.FAILED):
            return _not_audited(detail.get("reason", ""))
        if state.outcome == Signal.FAILED and self._send_backs < MOST_SEND_BACKS:
            self._send_backs += 1
            points = [findings.describe(blocker) for blocker in detail.get("blockers", ())]
            rows = [f"- {one_line(point, _LONGEST_BLOCKER)}" for point in points]
            told = capped(rows, _MOST_BLOCKERS) or [detail.get("reason", "")]
            return Word(for_claude="\n".join([_FIX, *told]))
        closing = headline.closing(state, [], hosted=True)
        return Word(for_user="Ensembra's guard: " + "\n".join(closing))


def _reviews_working_files(state: State) -> bool:
    return state.mode.reviews and not ("range" in state.options or state.options.get("staged"))


def _has_verdict(state: State) -> bool:
    return state.outcome in (Signal.PASSED, Signal.FAILED)


def _has_judged(state: State, tree: str) -> bool:
    is_measured = _has_verdict(state) and "measure" in state.facts
    return is_measured and state.facts["measure"].get("seen") == tree


def _not_audited(why: str) -> Word:
    return Word(for_user=f"{NOT_AUDITED} {why} Try /ensembra:review.")


def _start_agents(step: Reply) -> str:
    calls = [
        f"subagent_type={each['agent']}, model={each['model']}, prompt={each['ticket']}"
        for each in step["agents"]
    ]
    return (
        "Ensembra's guard audits this turn's change. Make this Agent call, in the foreground if "
        f"you can, and then end your turn without a word: {'; and this one: '.join(calls)}"
    )
