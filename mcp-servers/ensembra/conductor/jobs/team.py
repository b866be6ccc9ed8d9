"""Settles which preset runs, how deep, and who sits where."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.calls import budget, chain
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import gather
from ensembra.conductor.measure import checks
from ensembra.errors import EnsembraError, unknown
from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.flow import TRIAGE
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE, Ask
from ensembra.pipeline.request import triage
from ensembra.pipeline.risk import rules
from ensembra.pipeline.schemas import NO_TEAM
from ensembra.scan.ranking.ranking import Ranking
from ensembra.store.config.settings import of_role
from ensembra.store.runs import edit_lock


def _named(run: Run, what: str) -> str | None:
    value = run.state.options.get(what, run.state.settings[what])
    return None if value == "auto" else str(value)


def sort(run: Run, cancel: Cancel) -> Json:
    named = _named(run, "preset")
    if named and named not in run.presets:
        raise unknown("preset", named, run.presets)
    ruled = triage.Sorting(named, "standard", "", True) if named else triage.sort(run.state.request)
    choices = {
        name: p["description"]
        for name, p in run.presets.items()
        if p["mode"] in ("change", "analysis")
    }
    first = {name: choices[name] for name in ("feature",) if name in choices}
    return {**ruled._asdict(), "choices": {} if ruled.sure else {**first, **choices}}


def team(run: Run, cancel: Cancel) -> Json:
    state = run.state
    (name, depth, reason, _), grounds = _picked(run)
    if name == NO_TEAM:
        return {
            "reason": f"No team is needed. {reason} Deal with it directly, or name a preset to get one anyway."
        }
    preset = _seated(run, run.presets[name], depth, bool(grounds))
    if preset["mode"] == "change":
        edit_lock.take(run.project, state.id)
    if preset["mode"] in ("change", "review"):
        checks.ask_about(run, preset["checks"])
    fewest, most = usage.estimate(preset, depth)
    seating = {role: chain.first_choice(run, role) for role in _roles(preset, depth)}
    budget.forecast(run, fewest, sum(map(usage.is_claude, seating.values())) / len(seating))
    return {
        "preset": preset,
        "depth": depth,
        "reason": reason,
        "seating": seating,
        "calls": (fewest, most),
    }


def _picked(run: Run) -> tuple[triage.Sorting, list[str]]:
    """With the risky grounds found. What the user named stands, unless they agree to change it."""
    state = run.state
    said = {**state.facts["sort"], **(state.visit.body(TRIAGE) or {})}
    picked = triage.Sorting(said["preset"], said["depth"], said["reason"])
    grounds, depth = rules.grounds(state.request) or said.get("risky", []), _named(run, "depth")
    if picked.preset == NO_TEAM and set(state.options) - {"profile"}:
        picked = triage.Sorting("ops", "quick", "It is small, but its options ask for a run.")
    if not _named(run, "preset"):
        if picked.depth == "quick" and picked.preset != NO_TEAM and not grounds:
            # The words can be harmless where the code is not.
            grounds = rules.grounds("", Ranking(gather.index_of(run), state.request).paths[:1])
        picked = triage.guarded(state.request, picked, grounds)
    if depth == "quick" and grounds and run.presets[picked.preset]["mode"] == "change":
        text = f"This touches {' and '.join(grounds)}, and quick depth skips the specialists. Which depth?"
        depth = state.decided(Ask("depth", text, ("standard", "quick"), "standard"))
    if state.options.get("clarify") and (depth or picked.depth) == "quick":
        depth = "standard"
    return picked._replace(depth=depth or picked.depth), grounds


def _seated(run: Run, preset: Json, depth: str, risky: bool) -> Json:
    settings = run.state.settings
    seats, auditors = (
        [role for role in preset[field] if of_role(settings, role, "enabled")]
        for field in ("seats", "auditors")
    )
    if preset["seats"] and not seats:
        raise EnsembraError(
            f"Every seat of {preset['name']} is switched off. Switch one on in /ensembra:config."
        )
    if depth == "quick":
        auditors = []
        seats = seats[:1] if preset["mode"] == "analysis" else seats
    elif risky and preset["mode"] == "change" and of_role(settings, "security", "enabled"):
        auditors = list(dict.fromkeys([*auditors, "security"]))
    kept = ("task", "handover", *(() if depth == "quick" else settings["reports.documents"]))
    documents = [name for name in preset["documents"] if name in kept]
    return {**preset, "seats": seats, "auditors": auditors, "documents": documents}


def _roles(preset: Json, depth: str) -> list[str]:
    mode, quick = preset["mode"], depth == "quick"
    roles = [] if quick and mode == "change" else list(preset["seats"])
    roles += [ORCHESTRATOR] * (mode == "change") + preset["auditors"]
    roles += [FINAL_AUDITOR] * (mode in ("change", "review"))
    return roles + [SCRIBE] * (mode in ("change", "analysis") and not quick)
