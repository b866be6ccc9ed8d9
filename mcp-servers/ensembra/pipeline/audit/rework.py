"""Sends work back with its blockers, or ends the run when another try is not allowed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from ensembra.pipeline.audit import findings, verdict
from ensembra.pipeline.model.records import Blocker, Detail, Probed, ReworkSource
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import Move, move
from ensembra.pipeline.model.table import Signal, Stage

_LIMITS: dict[ReworkSource, str] = {"specialists": "rework.specialists", "final": "rework.final"}


def reworks(state: State) -> list[Visit]:
    """Returns the visits to Execute that began with work being sent back."""
    return [visit for visit in state.all(Stage.EXECUTE) if visit.via is Signal.REWORK]


def probed_again(state: State) -> dict[str, Probed]:
    """Returns, by a finding's id, what its probe showed when it was last run after a rework."""
    results: dict[str, Probed] = {}
    for visit in state.all(Stage.MEASURE):
        if "reprobe" in visit.facts:
            results.update(visit.facts["reprobe"]["results"])
    return results


def send_back(state: State, blockers: Sequence[Blocker], source: ReworkSource) -> Move:
    refusal = _why_no_rework(state, blockers, source)
    if refusal:
        return move(Signal.FAILED, {"reason": refusal, "blockers": list(blockers)})
    sent = [visit.detail for visit in reworks(state)]
    ids = count(1 + sum(len(each["blockers"]) + len(each.get("lesser", ())) for each in sent))
    # Work that goes back from Measure has been read by nobody.
    lesser = [] if state.stage is Stage.MEASURE else verdict.lesser_findings(state)
    detail: Detail = {
        "source": source,
        "blockers": [{**blocker, "id": f"F{next(ids)}"} for blocker in blockers],
        "lesser": [{**finding, "id": f"F{next(ids)}"} for finding in lesser],
        "tree": state.facts["measure"]["tree"],
    }
    return move(Signal.REWORK, detail)


def _why_no_rework(state: State, blockers: Sequence[Blocker], source: ReworkSource) -> str | None:
    earlier = reworks(state)
    used = sum(visit.detail["source"] == source for visit in earlier)
    if state.mode.reviews:
        return "The review found blockers."
    if source == "empty" and used:
        return " ".join(["No file was changed.", *state.facts["measure"]["caveats"]])
    if earlier and not _made_progress(state, earlier[-1].detail["blockers"], blockers, source):
        return "The rework cleared no blocker."
    if source in _LIMITS and used >= state.settings[_LIMITS[source]]:
        return f"The rework limit ({used}) was reached."
    return None


def _made_progress(
    state: State, sent: Sequence[Blocker], now: Sequence[Blocker], source: ReworkSource
) -> bool:
    disputed = {dispute["id"] for dispute in verdict.disputes(state)}
    if source == "final" and any(blocker["id"] in disputed for blocker in sent):
        return True  # a dispute that has only just been rejected has had no chance to be fixed
    still_open = [old for old in sent if any(findings.adds_nothing(old, new) for new in now)]
    return len(still_open) < len(sent)
