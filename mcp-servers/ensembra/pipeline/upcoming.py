"""Which seats usually come next, so that their agents can be started along with this round's."""

from __future__ import annotations

from ensembra.pipeline.deliberation import milestones
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR, SCRIBE
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.request import seating


def lone_seats(state: State) -> list[str]:
    """Returns the roles that will each sit alone after this stage, in order, if all goes well."""
    if state.settings["supervised"]:  # the user is asked in between
        return []
    has_scribe = seating.has_scribe(state.mode, state.depth, state.options)
    scribe = [SCRIBE] if has_scribe and not milestones.has_more(state) else []
    if state.stage is Stage.PROPOSE and not state.mode.edits:
        return scribe
    if state.stage is Stage.PROPOSE:
        will_sign = state.depth == "full" and "R2" in state.preset["rounds"]
        return [] if will_sign or state.options.get("clarify") else [ORCHESTRATOR]
    if state.stage is Stage.SIGN:
        return [ORCHESTRATOR]
    if state.stage is Stage.AUDIT and len(state.facts["measure"]["parts"]) == 1:
        return [FINAL_AUDITOR, *scribe]
    return scribe if state.stage is Stage.FINAL else []
