"""Settles which preset runs, how deep, and who sits where."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.calls import chain
from ensembra.conductor.checking import approval
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError, unknown
from ensembra.pipeline.flow import TRIAGE
from ensembra.pipeline.model.facts import SortFacts, TeamFacts
from ensembra.pipeline.model.modes import MODES
from ensembra.pipeline.model.records import Depth, Preset
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import QA, Ask, end
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.request import seating, triage
from ensembra.pipeline.request.triage import NO_TEAM, Sorting
from ensembra.pipeline.risk import rules
from ensembra.scan.ranking.ranking import Ranking
from ensembra.store.config.settings import of_role
from ensembra.store.runs import edit_lock

_ALWAYS_WRITTEN = ("task", "handover")


def _named_preset(state: State) -> str | None:
    name: str = state.options.get("preset", state.settings["preset"])
    return None if name == "auto" else name


def _named_depth(state: State) -> Depth | None:
    if "depth" in state.options:
        return state.options["depth"]
    return None if state.settings["depth"] == "auto" else state.settings["depth"]


def _has_user_chosen_depth(state: State) -> bool:
    """Returns False also for a depth that came from triage by way of an earlier run."""
    is_handed_on = "earlier" in state.options and state.options["earlier"].get("has_reserve")
    return bool(_named_depth(state)) and not is_handed_on


def sort(run: Run, cancel: Cancel) -> SortFacts:
    """Returns what the rules make of the request, and a model's choices if they are unsure."""
    named = _named_preset(run.state)
    if named and named not in run.presets:
        error = unknown("preset", named, run.presets)
        run.move(end(Signal.CANCELLED, str(error)))  # its presets are fixed, so it can never go on
        raise error
    sorting = Sorting(named, "standard", "") if named else triage.sort(run.state.request)
    preset = run.presets.get(sorting.preset)
    may_audit = not sorting.sure or (preset is not None and MODES[preset["mode"]].audits)
    return {
        "preset": sorting.preset,
        "depth": sorting.depth,
        "reason": sorting.reason,
        "sure": sorting.sure,
        "lacks_test_command": may_audit and approval.is_unsure(run),
        "choices": {} if sorting.sure else _choices(run),
    }


def _choices(run: Run) -> dict[str, str]:
    """Returns the presets that triage may pick, with `feature`, the safe one, first."""
    presets = [preset for preset in run.presets.values() if MODES[preset["mode"]].open_to_triage]
    presets.sort(key=lambda preset: preset["name"] != "feature")
    return {preset["name"]: preset["description"] for preset in presets}


def seat_team(run: Run, cancel: Cancel) -> TeamFacts:
    state = run.state
    sorting, risky_grounds = _settle_sorting(run)
    if sorting.preset == NO_TEAM:
        advice = "Deal with it directly, or name a preset to get one anyway."
        return {"reason": f"No team is needed. {sorting.reason} {advice}"}
    preset = _as_seated(run, run.presets[sorting.preset], sorting.depth, bool(risky_grounds))
    mode = MODES[preset["mode"]]
    if mode.edits:
        edit_lock.take(run.project, state.id)
    if mode.audits:
        approval.ask_about(run, preset)
    calls = seating.estimate(preset, sorting.depth, state.options)
    roles = seating.roles(preset, sorting.depth, state.options)
    reserve = []
    if mode.edits and sorting.depth == "quick" and not _has_user_chosen_depth(state):
        reserve = _as_seated(run, run.presets[sorting.preset], "standard", False)["auditors"]
    places = {role: chain.first_choice(run, role) for role in roles}
    return {
        "preset": preset,
        "depth": sorting.depth,
        "reason": sorting.reason,
        "is_risky": bool(risky_grounds),
        "reserve": reserve,
        "seating": places,
        "calls": calls,
    }


def _settle_sorting(run: Run) -> tuple[Sorting, list[str]]:
    """Returns the preset and depth, and any risky grounds that were found.

    What the user named stands, unless they agree to change it.
    """
    state = run.state
    answer = state.visit.answers.get(TRIAGE)
    said = answer.triage if answer else state.facts["sort"]
    sorting = Sorting(said["preset"], said["depth"], said["reason"])
    grounds = rules.grounds(state.request) or (answer.triage["risky"] if answer else [])
    if sorting.preset == NO_TEAM and _asks_for_a_run(state):
        sorting = Sorting("ops", "quick", "It is small, but its options ask for a run.")
    if not _named_preset(state):
        if sorting.depth == "quick" and sorting.preset != NO_TEAM and not grounds:
            # The words can be harmless where the code is not.
            likeliest = Ranking(lookups.index_of(run), state.request).paths[:1]
            grounds = rules.grounds("", likeliest)
        sorting = triage.guarded(state.request, sorting, grounds)
    return sorting._replace(depth=_settle_depth(run, sorting, grounds)), grounds


def _asks_for_a_run(state: State) -> bool:
    """Returns whether the user typed an option that only a run can honour."""
    not_typed = {"profile", "context", "in_plan_mode"}
    if state.options.get("in_plan_mode"):
        not_typed.add("plan_only")
    return bool(set(state.options) - not_typed)


def _settle_depth(run: Run, sorting: Sorting, grounds: list[str]) -> Depth:
    state = run.state
    named = _named_depth(state)
    depth = named or sorting.depth
    if named == "quick" and grounds and MODES[run.presets[sorting.preset]["mode"]].edits:
        text = (
            f"This touches {' and '.join(grounds)}, and quick depth skips the specialists. "
            "Which depth?"
        )
        advice = (
            "The specialists sit, which takes more calls. No command allows quick depth "
            "beforehand: start the run at a terminal, and answer quick."
        )
        choice = state.require_choice(Ask("depth", text, ("standard", "quick"), "standard", advice))
        depth = "quick" if choice == "quick" else "standard"
    if depth == "quick" and state.options.get("clarify"):  # that needs the planner
        return "standard"
    return depth


def _as_seated(run: Run, preset: Preset, depth: Depth, is_risky: bool) -> Preset:
    """Returns the preset with only the seats, auditors and documents that this run will have."""
    settings = run.state.settings
    mode = MODES[preset["mode"]]
    seats = [role for role in preset["seats"] if of_role(settings, role, "enabled")]
    auditors = list(preset["auditors"])
    if preset["seats"] and not seats:
        raise EnsembraError(
            "no-seats",
            f"Every seat of {preset['name']} is switched off. Switch one on in /ensembra:config.",
        )
    if seating.is_small_amendment(run.state.options):
        auditors = []  # risk in its diff can still call a specialist in
    if mode.audits and QA not in auditors:
        auditors.append(QA)
    if is_risky and mode.edits and "security" not in auditors:
        auditors.append("security")
    wanted = list(_ALWAYS_WRITTEN)
    if depth == "quick":
        auditors = []
        if mode.surveys:
            seats = seats[:1]
    elif not seating.is_small_amendment(run.state.options):
        wanted += settings["reports.documents"]
    return {
        **preset,
        "seats": seats,
        "auditors": [role for role in auditors if of_role(settings, role, "enabled")],
        "documents": [name for name in preset["documents"] if name in wanted],
    }
