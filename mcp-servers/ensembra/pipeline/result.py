"""What a run leaves behind, for whatever comes after it: undo, publish or another run."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.pipeline.audit import findings, verdict
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model.facts import PrepareFacts, Tree
from ensembra.pipeline.model.records import Blocker, Depth, Finding, Plan, Preset, Unpublished
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.text import one_line

_LONGEST_TITLE = 80


class Result(NamedTuple):
    """A finished run as plain values. Nothing here names a file in the run's own folder."""

    run: str
    outcome: Signal
    title: str
    request: str
    preset: Preset
    depth: Depth
    plan: Plan | None
    decision: str  # the approach and its reason; empty unless the team wrote the plan
    before: Tree | None  # what the change is measured against; None if Execute was never near
    after: Tree | None  # the tree that was last measured
    findings: list[Finding]  # those that still stand, gravest first
    blockers: list[Blocker]  # why it failed


def of(state: State) -> Result | None:
    """Returns the run's result, or None while it is still under way."""
    ending = state.ending
    if ending is None:
        return None
    measured = state.facts.get("measure")
    prepared = state.facts.get("prepare")
    before = prepared["tree"] if prepared else None
    is_the_teams = state.plan is not None and state.plan["by"] == "team"
    return Result(
        run=state.id,
        outcome=ending.via,
        title=title(state),
        request=state.request,
        preset=state.preset,
        depth=state.depth,
        plan=state.plan,
        decision=plan.draft(state)["decision"] if is_the_teams else "",
        before=measured["before"] if measured else before,
        after=measured["tree"] if measured else None,
        findings=standing_findings(state),
        blockers=ending.detail.get("blockers", []),
    )


def amended(state: State) -> list[Unpublished]:
    """Returns the earlier runs' changes that go into one commit with this run's, oldest first."""
    return state.options["earlier"]["unpublished"] if "earlier" in state.options else []


def as_found(start: PrepareFacts) -> Tree:
    """Returns the working files before a run's edits, which its audit need not start from."""
    return start.get("found", start["tree"])


def title(state: State) -> str:
    if state.mode.reviews and not state.request:
        named = f"Review of {what_is_reviewed(state)}"
    elif state.plan and state.plan["title"]:
        named = state.plan["title"]
    else:
        named = state.request.partition("\n")[0] or state.preset["name"] or "run"
    return one_line(named, _LONGEST_TITLE)


def what_is_reviewed(state: State) -> str:
    if "turn" in state.options:
        return "one turn's change"
    if "range" in state.options:
        return state.options["range"]
    return "staged changes" if "staged" in state.options else "uncommitted work"


def standing_findings(state: State) -> list[Finding]:
    """Returns the findings that stand at the end of the run, gravest first."""
    if state.mode.surveys:
        survey = state.last(Stage.PROPOSE)
        return findings.pooled(survey) if survey else []
    return verdict.standing_findings(state)
