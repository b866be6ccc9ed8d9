"""Settles who reads a measured change, and whether they can run probes."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import measure, probing
from ensembra.pipeline.model.facts import AuditorsFacts
from ensembra.pipeline.risk import specialists


def seat_auditors(run: Run, cancel: Cancel) -> AuditorsFacts:
    state = run.state
    measured = state.facts["measure"]
    reasons = dict.fromkeys(measured["auditors"], "for the risk in the change")
    if state.facts["team"].get("is_risky") and "security" in state.preset["auditors"]:
        reasons.setdefault("security", "for the risk in the request")
    by_rule = []
    for role in state.preset["auditors"]:
        if state.depth == "full":
            reasons[role] = "for full depth"
        elif role in specialists.SIT_BY_RULE:
            by_rule.append(role)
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
    order = dict.fromkeys([*state.preset["auditors"], *reasons])
    obstacle = probing.obstacle(run)
    return {
        "reasons": {role: reasons[role] for role in order if role in reasons},
        "left_out": left_out,
        "why_no_probes": obstacle,
        "how_to_probe": "" if obstacle else probing.how_to_probe(run),
    }
