"""Holds a supervised run at the end of a stage, until the user has approved what it produced."""

from __future__ import annotations

from ensembra.pipeline.audit import findings, stages
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model.records import Detail
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask, Move, end, move
from ensembra.pipeline.model.table import APPROVALS, Signal, Stage
from ensembra.text import one_line

_NAMES = {stage: name for name, stage in APPROVALS.items()}
_NOTHING_TO_APPROVE = (
    Signal.LOST,
    Signal.RETRY,
    Signal.REPLAN,
    Signal.STALE,
    Signal.CANCELLED,
    Signal.PLANNED,
)
_LONGEST_LINE = 300


def once_approved(state: State, step: Move) -> Move:
    """Returns the move, or the one that the user chose instead. Raises `Undecided` until then."""
    name = _NAMES.get(state.stage)
    if name is None or step.signal in _NOTHING_TO_APPROVE or step.signal is Signal.REDO:
        return step
    if not (state.settings["supervised"] or name in _stages_to_approve(state)):
        return step
    shown = "".join(f"\n- {one_line(line, _LONGEST_LINE)}" for line in _what_was_produced(state))
    text = (
        f"The {name} stage is finished.{shown}\n"
        "Approve it, revise it (say how in the note), redo it or cancel?"
    )
    ask = Ask(f"approve:{state.visit.index}", text, ("approve", "revise", "redo", "cancel"))
    choice = state.require_choice(ask)
    if choice == "approve":
        return step
    if choice == "cancel":
        return end(Signal.CANCELLED, f"The user cancelled after the {name} stage.")
    return move(Signal.REDO, _detail_for_redo(state))


def _stages_to_approve(state: State) -> list[str]:
    wants_plan = state.options.get("approve") or state.settings["approve"]
    is_new_plan = "milestone" not in state.options
    return (
        [*state.preset["approve"], "plan"]
        if wants_plan and is_new_plan
        else state.preset["approve"]
    )


def _detail_for_redo(state: State) -> Detail:
    if state.stage is Stage.AUDIT:
        return stages.fresh_audit(state)
    drafting = state.last(Stage.PLAN)
    if state.stage is Stage.READY and drafting and drafting.detail.get("split"):
        return {"split": True}  # a divided team votes on the new plan too
    return {}


def _what_was_produced(state: State) -> list[str]:
    if state.stage is Stage.GATHER:
        return list(state.facts["gather"]["files"])
    if state.stage is Stage.READY:
        steps = [step["action"] for step in state.plan["steps"]] if state.plan else []
        limits = plan.limits(state.require_plan()["text"])
        return [
            *steps,
            *(f"Left out: {limit}" for limit in limits),
            f"To edit the plan first: .claude/ensembra/runs/{state.id}/plan.md",
        ]
    said = [
        f"{call.seat} ({answer.position or 'done'}): {answer.body['summary']}"
        for call, answer in state.visit.answers.items()
        if "summary" in answer.body
    ]
    blockers = filter(findings.blocks, findings.pooled(state.visit))
    return said + [findings.describe(blocker) for blocker in blockers]
