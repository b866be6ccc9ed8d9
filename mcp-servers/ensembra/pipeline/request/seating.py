"""Who a run calls. The flow, the estimate and the announcement all read it from here."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.pipeline.model.modes import MODES, Mode
from ensembra.pipeline.model.records import Depth, Options, Preset
from ensembra.pipeline.model.steps import (
    FINAL_AUDITOR,
    ORCHESTRATOR,
    PLANNER,
    SCRIBE,
    Call,
    KindName,
)
from ensembra.pipeline.risk.specialists import MOST_BY_RULE, SIT_BY_RULE


class Estimate(NamedTuple):
    """How many calls a run makes with no rework, if the diff or the scope fits one brief."""

    fewest: int
    most: int


class Calls(NamedTuple):
    sure: list[Call]
    perhaps: list[Call]  # the later rounds, and auditors who sit only for some diffs


def skips_deliberation(mode: Mode, depth: Depth, options: Options) -> bool:
    """Returns whether the run goes from the scan straight to its plan."""
    return mode.edits and (depth == "quick" or "plan" in options or is_small_amendment(options))


def votes_on_users_plan(depth: Depth, options: Options) -> bool:
    return depth == "full" and "plan" in options and "milestone" not in options


def is_small_amendment(options: Options) -> bool:
    is_amendment = "earlier" in options and "milestone" not in options
    return is_amendment and not options["earlier"]["needs_team"]


def depth_in_words(depth: Depth, options: Options) -> str:
    """Returns how much of the team sits. A small amendment has less of it than its depth says."""
    if depth != "quick" and is_small_amendment(options):
        return "a small amendment with no vote"
    return f"{depth} depth"


def has_scribe(mode: Mode, depth: Depth, options: Options) -> bool:
    return mode.has_scribe and depth != "quick" and not is_small_amendment(options)


def roles(preset: Preset, depth: Depth, options: Options) -> list[str]:
    """Returns the role of each call that the run may make, in order, but for R2 and R3."""
    planned = _until_the_plan(preset, depth, options) + _after_the_plan(preset, depth, options)
    return [call.role for call in planned]


def estimate(preset: Preset, depth: Depth, options: Options) -> Estimate:
    sure, perhaps = calls(preset, depth, options)
    return Estimate(len(sure), len(sure) + len(perhaps))


def calls(preset: Preset, depth: Depth, options: Options) -> Calls:
    """Returns the calls of a run with no rework, if the diff or the scope fits one brief."""
    mode = MODES[preset["mode"]]
    sure = _until_the_plan(preset, depth, options)
    perhaps: list[Call] = []
    if mode.edits and len(preset["seats"]) > 1 and not skips_deliberation(mode, depth, options):
        perhaps += _round(preset, "ratify")
        if "R2" in preset["rounds"]:
            (sure if depth == "full" else perhaps).extend(_round(preset, "sign"))
    if not options.get("plan_only"):
        by_rule: list[Call] = []
        for call in _after_the_plan(preset, depth, options):
            sits_by_rule = call.kind == "audit" and call.role in SIT_BY_RULE and depth != "full"
            (by_rule if sits_by_rule else sure).append(call)
        perhaps += by_rule[:MOST_BY_RULE]
    return Calls(sure, perhaps)


def _round(preset: Preset, kind: KindName) -> list[Call]:
    return [Call(role, kind) for role in preset["seats"]]


def _until_the_plan(preset: Preset, depth: Depth, options: Options) -> list[Call]:
    mode = MODES[preset["mode"]]
    called = []
    if not skips_deliberation(mode, depth, options):
        if options.get("clarify") and mode.edits:
            called.append(Call(PLANNER, "clarify"))
        if mode.seat_call:
            called += _round(preset, mode.seat_call)
    if mode.edits and "plan" not in options:
        called.append(Call(ORCHESTRATOR, "plan"))
    if mode.edits and votes_on_users_plan(depth, options):
        called += _round(preset, "ratify")
    return called


def _after_the_plan(preset: Preset, depth: Depth, options: Options) -> list[Call]:
    mode = MODES[preset["mode"]]
    called = [Call(role, "audit") for role in preset["auditors"]]
    if mode.audits:
        called.append(Call(FINAL_AUDITOR, "final"))
    if has_scribe(mode, depth, options):
        called.append(Call(SCRIBE, "document"))
    return called
