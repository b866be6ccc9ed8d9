"""Settles who reads a measured change, and whether they can run probes."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import measure, probing
from ensembra.pipeline.model.facts import AuditorsFacts
from ensembra.pipeline.risk import specialists

# Changed lines. Above this, one auditor blocks clearly fewer of a change's faults than the team.
LARGE_CHANGE = 300


def seat_auditors(run: Run, cancel: Cancel) -> AuditorsFacts:
    state = run.state
    measured = state.facts["measure"]
    reasons = dict.fromkeys(measured["auditors"], "for the risk in the change")
    if state.facts["team"].get("is_risky") and "security" in state.preset["auditors"]:
        reasons.setdefault("security", "for the risk in the request")
    read = [file for file in measured["files"] if file.get("fate") == "read"]
    is_large = sum(file["added"] + file["removed"] for file in read) > LARGE_CHANGE
    reserve = state.facts["team"].get("reserve", []) if is_large else []
    candidates = [*state.preset["auditors"], *reserve]
    by_rule = []
    for role in candidates:
        if state.depth == "full":
            reasons[role] = "for full depth"
        elif role in specialists.SIT_BY_RULE:
            by_rule.append(role)
        elif role in reserve:
            reasons[role] = "for the size of the change"
        else:
            reasons[role] = "who reads every change"
    left_out = []
    if by_rule:
        diff = specialists.Diff(measure.measured_changes(run), measured["drift"])
        for role in sorted(set(by_rule) - set(reasons), key=specialists.SIT_BY_RULE.index):
            why = specialists.why_needed(role, diff)
            seated = [each for each in reasons if each in specialists.SIT_BY_RULE]
            if why and len(seated) >= specialists.MOST_BY_RULE:
                left_out.append(role)
            elif why:
                reasons[role] = why
    order = dict.fromkeys([*candidates, *reasons])
    obstacle = probing.obstacle(run)
    return {
        "reasons": {role: reasons[role] for role in order if role in reasons},
        "left_out": left_out,
        "why_no_probes": obstacle,
        "how_to_probe": "" if obstacle else probing.how_to_probe(run),
    }
