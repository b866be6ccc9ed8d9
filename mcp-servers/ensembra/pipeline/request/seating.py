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
    return mode.edits and (depth == "quick" or "plan" in options)


def has_scribe(mode: Mode, depth: Depth) -> bool:
    return mode.has_scribe and depth != "quick"


def roles(preset: Preset, depth: Depth, options: Options) -> list[str]:
    """Returns the role of each call that the run may make, in order, but for R2 and R3."""
    return _until_the_plan(preset, depth, options) + _after_the_plan(preset, depth)


def estimate(preset: Preset, depth: Depth, options: Options) -> Estimate:
    sure = len(_until_the_plan(preset, depth, options))
    perhaps = 0  # the auditors who sit only if the diff has something for them
    if not options.get("plan_only"):
        if depth != "full":
            perhaps = len(SIT_BY_RULE.intersection(preset["auditors"]))
        sure += len(_after_the_plan(preset, depth)) - perhaps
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
    return called


def _after_the_plan(preset: Preset, depth: Depth) -> list[str]:
    mode = MODES[preset["mode"]]
    called = list(preset["auditors"])
    if mode.audits:
        called.append(FINAL_AUDITOR)
    if has_scribe(mode, depth):
        called.append(SCRIBE)
    return called
