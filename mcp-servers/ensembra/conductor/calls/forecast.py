"""Estimates a run's tokens before its first seat, from the briefs that it is about to send.

A brief that exists by then is measured. One that does not is taken from the nearest that does, so
whatever changes the size of the briefs changes the estimate with it.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence

from ensembra.conductor.calls import budget
from ensembra.conductor.calls.briefs import brief
from ensembra.conductor.calls.kinds.audit import room_around
from ensembra.conductor.calls.kinds.table import KINDS, answer_schema
from ensembra.conductor.core.run import Run
from ensembra.pipeline import usage
from ensembra.pipeline.audit import verdict
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.state import State, Ticket
from ensembra.pipeline.model.steps import FINAL_AUDITOR, Call
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.request import seating
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.providers import CLAUDE, HAND
from ensembra.scan.context.for_request import size_of
from ensembra.store.runs.journal import recent_states

_ANSWER = 500  # tokens
_DIFF_OF_A_FILE = 2_000  # characters, with their context
_DIFF_OF_A_REQUIREMENT = 1_000
_MOST_FILES = 3  # of the likely ones, that a change is expected to touch
_RUNS_TO_LEARN_FROM = 6
_PREPARING = (Stage.SETUP, Stage.TRIAGE, Stage.GATHER, Stage.TERMS)
_AUDITS = ("audit", "final")


def announce_when_due(run: Run) -> None:
    """Tells the user what the run is expected to take. It is called after each move."""
    if not _is_due(run.state):
        return
    sure, perhaps = _calls(run.state)
    guesses = _Guesses(run, sure + perhaps)
    least = [*usage.calls(run.state), *guesses.of(sure)]
    budget.announce_forecast(run, guesses.of(sure))
    if usage.tokens(least):
        run.note("estimate", _in_words(least, least + guesses.of(perhaps), guesses))


def _is_due(state: State) -> bool:
    """Returns whether the move just made began the first stage for which the briefs exist."""
    if not state.has_team or state.ending or state.stage in _PREPARING:
        return False
    if state.mode.reviews:
        return state.all(Stage.AUDIT, Stage.FINAL) == [state.visit]
    return all(visit.stage in _PREPARING for visit in state.visits[:-1])


def _calls(state: State) -> seating.Calls:
    """Returns the calls to come. A review's auditors and a survey's parts are known by now."""
    if state.mode.reviews:
        parts = len(state.facts["measure"]["parts"])
        calls = verdict.part_calls(FINAL_AUDITOR, "final", parts)
        for role, own_parts in state.visit.detail.get("parts", {}).items():
            calls += verdict.part_calls(role, "audit", own_parts)
        return seating.Calls(calls, [])
    sure, perhaps = seating.calls(state.preset, state.depth, state.options)
    for part in range(1, len(state.facts["gather"].get("parts", ()))):
        sure += [Call(role, "analyse", part) for role in state.preset["seats"]]
    return seating.Calls(sure, perhaps)


class _Guesses:
    """What each of a run's calls is expected to use, on the link that is expected to take it."""

    def __init__(self, run: Run, calls: Sequence[Call]) -> None:
        self._links = {call.role: run.router.holder(call.role, run.hosted) for call in calls}
        by_agents = [call for call in calls if run.hosted and self._links[call.role] == CLAUDE]
        self._run = _with_tickets(run, by_agents)
        self._tokens: dict[Call, int] = {}
        habit = _habit(run) if by_agents else 1
        self.leaves_out_opened_files = habit is None
        self._habit = habit or 1

    def of(self, calls: Sequence[Call]) -> list[By]:
        records: list[By] = []
        for call in calls:
            link = self._links[call.role]
            if link and link != HAND:
                if call not in self._tokens:
                    self._tokens[call] = self._tokens_of(call)
                records.append({"link": link, "tokens_in": self._tokens[call]})
        return records

    def _tokens_of(self, call: Call) -> int:
        told = self._characters(call) // CHARS_PER_TOKEN
        told += _ANSWER * _answers_shown(self._run.state, call)
        if call in self._run.state.visit.tickets:
            return round((usage.read_by_a_sub_agent(told) + _ANSWER) * self._habit)
        schema = answer_schema(self._run.state, _nearest(self._run.state, call))
        return told + len(json.dumps(schema)) // CHARS_PER_TOKEN + _ANSWER

    def _characters(self, call: Call) -> int:
        run = self._run
        state = run.state
        role = len(run.roles[call.role]["prompt"])
        if call.kind == "document":
            return role + len(state.request)
        if call.kind in _AUDITS and not state.mode.reviews:
            # The code around a diff has the same budget as the scan, and fills it as the scan does.
            around = size_of(run.sections(state.facts["gather"]["context"]))
            if call in state.visit.tickets:
                around = min(around, room_around(_diff(state)))
            return role + len(KINDS[call.kind].task + state.request) + around + _diff(state)
        return size_of(brief(run, _nearest(state, call)))


def _nearest(state: State, call: Call) -> Call:
    """Returns the call itself if its brief can be made now, and otherwise one much like it."""
    if state.mode.reviews:
        return call._replace(kind="audit")
    if call.kind in ("analyse", "handover"):
        return call
    if call.kind == "plan" and not _deliberates(state):
        return call
    return call._replace(kind="propose")


def _deliberates(state: State) -> bool:
    return not seating.skips_deliberation(state.mode, state.depth, state.options)


def _answers_shown(state: State, call: Call) -> int:
    """Returns how many earlier answers, such as proposals or the plan, a brief will repeat."""
    if call.kind in ("sign", "plan") and _deliberates(state):
        return len(state.preset["seats"])
    if call.kind in ("ratify", "document", *_AUDITS) and not state.mode.reviews:
        return 1
    return 0


def _diff(state: State) -> int:
    """Returns a guess at the characters of the change, from its likely files and any spec."""
    gathered = state.facts["gather"]
    files = min(_MOST_FILES, len(gathered["files"])) or 1
    requirements = len(gathered.get("requirements", ()))
    return files * _DIFF_OF_A_FILE + requirements * _DIFF_OF_A_REQUIREMENT


def _with_tickets(run: Run, calls: Sequence[Call]) -> Run:
    """Returns a copy of the run, only to be read, in which sub-agents hold these calls.

    A sub-agent's brief is not the one that a provider gets.
    """
    twin = copy.copy(run)
    twin.journal = copy.copy(run.journal)
    twin.journal.state = copy.copy(run.state)
    visit = copy.copy(run.state.visit)
    held = [*calls, *(_nearest(run.state, call) for call in calls)]
    visit.tickets = {call: Ticket("", call, "", visit.at) for call in held}
    twin.state.visits = [*run.state.visits[:-1], visit]
    return twin


def _habit(run: Run) -> float | None:
    """Returns how many times the bare guess the project's latest sub-agents really used.

    That is how the files that they open, and their thinking, come into an estimate.
    """
    records = [
        event["by"]
        for state in recent_states(run.project, _RUNS_TO_LEARN_FROM)
        for event in state.events
        if event["kind"] == "answered" and "brief" in event["by"] and "requests" in event["by"]
    ]
    guessed = sum(usage.read_by_a_sub_agent(by["brief"]) + _ANSWER for by in records)
    return usage.tokens(records) / guessed if records else None


def _in_words(least: list[By], most: list[By], guesses: _Guesses) -> str:
    said = f"Estimate: {_rounded(least)} tokens"
    elsewhere = usage.off_claude(least)
    if len(elsewhere) == len(least):
        said += ", none of them on Claude"
    elif elsewhere:
        said += f", {_rounded(elsewhere)} of them off Claude"
    if _rounded(most) != _rounded(least):
        said += f", or {_rounded(most)} with the most calls"
    if guesses.leaves_out_opened_files:
        said += ". Seats that open files, as most do, take two to four times that"
    return f"{said}."


def _rounded(records: list[By]) -> str:
    """Returns the tokens to two figures, since more would claim too much."""
    tokens = usage.tokens(records)
    return f"{round(tokens, 2 - len(str(tokens))):,}"
