"""Who a run calls. The flow, the estimate and the announcement all read it from here."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.pipeline.model.modes import MODES, Mode
from ensembra.pipeline.model.records import Depth, Options, Preset
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR, PLANNER, SCRIBE
from ensembra.pipeline.risk.specialists import SIT_BY_RULE


class Estimate(NamedTuple):
    """How many calls a run makes with no rework, if the diff or the scope fits one brief."""

    fewest: int
    most: int


def skips_deliberation(mode: Mode, depth: Depth, options: Options) -> bool:
    """Returns whether the run goes from the scan straight to its plan."""
    return mode.edits and (depth == "quick" or "plan" in options or is_small_amendment(options))


def votes_on_users_plan(depth: Depth, options: Options) -> bool:
    return depth == "full" and "plan" in options and "milestone" not in options


def is_small_amendment(options: Options) -> bool:
    is_amendment = "earlier" in options and "milestone" not in options
    return is_amendment and not options["earlier"]["needs_team"]


def has_scribe(mode: Mode, depth: Depth, options: Options) -> bool:
    return mode.has_scribe and depth != "quick" and not is_small_amendment(options)


def roles(preset: Preset, depth: Depth, options: Options) -> list[str]:
    """Returns the role of each call that the run may make, in order, but for R2 and R3."""
    return _until_the_plan(preset, depth, options) + _after_the_plan(preset, depth, options)


def estimate(preset: Preset, depth: Depth, options: Options) -> Estimate:
    sure = len(_until_the_plan(preset, depth, options))
    perhaps = 0  # the auditors who sit only if the diff has something for them
    if not options.get("plan_only"):
        if depth != "full":
            perhaps = len(SIT_BY_RULE.intersection(preset["auditors"]))
        sure += len(_after_the_plan(preset, depth, options)) - perhaps
    if skips_deliberation(MODES[preset["mode"]], depth, options):
        return Estimate(sure, sure + perhaps)
    can_sign = "R2" in preset["rounds"] and len(preset["seats"]) > 1
    signing = len(preset["seats"]) if can_sign else 0
    if depth == "full":
        return Estimate(sure + signing, sure + signing)
    return Estimate(sure, sure + signing + perhaps)


def _until_the_plan(preset: Preset, depth: Depth, options: Options) -> list[str]:
    mode = MODES[preset["mode"]]
    called = []
    if not skips_deliberation(mode, depth, options):
        if options.get("clarify") and mode.edits:
            called.append(PLANNER)
        called += preset["seats"]
    if mode.edits and "plan" not in options:
        called.append(ORCHESTRATOR)
    if mode.edits and votes_on_users_plan(depth, options):
        called += preset["seats"]
    return called


def _after_the_plan(preset: Preset, depth: Depth, options: Options) -> list[str]:
    mode = MODES[preset["mode"]]
    called = list(preset["auditors"])
    if mode.audits:
        called.append(FINAL_AUDITOR)
    if has_scribe(mode, depth, options):
        called.append(SCRIBE)
    return called
