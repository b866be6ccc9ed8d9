"""The next step from Execute to the final verdict."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.pipeline.audit import findings, verdict
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import Ask, Edit, Move, Todo, Work, move
from ensembra.pipeline.model.table import Signal, Stage

MAX_STALE = 2
_LIMITS = {"specialists": "rework.specialists", "final": "rework.final"}


def reworks(state: State) -> list[Visit]:
    return [visit for visit in state.all(Stage.EXECUTE) if visit.via is Signal.REWORK]


def edit_id(state: State) -> str:
    return f"e{len(state.all(Stage.EXECUTE))}"


def execute(state: State) -> Todo:
    return [Edit(edit_id(state))]


def measure(state: State) -> Todo:
    facts = state.visit.facts.get("measure")
    if facts is None:
        return [Work("measure")]
    blockers = verdict.measured_blockers(facts)
    if not facts["files"] and state.mode == "review":
        return move(Signal.UNREVIEWED, reason="There is no change to review.", for_good=True)
    if blockers:
        return _send_back(state, blockers, "specialists" if facts["files"] else "empty")
    for signal in facts["signals"] if state.mode == "change" else ():
        ask = Ask(f"risk:{signal}", f"{signal} Go on to the audit?", ("continue", "cancel"))
        if state.decided(ask) == "cancel":
            return move(Signal.CANCELLED, reason=signal)
    sent = reworks(state)[-1].detail if state.visit.via is Signal.NEXT and reworks(state) else {}
    untouched = sent.get("tree") == facts["tree"] and not state.visit.detail.get("disputes")
    if (
        untouched
        and sent["source"] == "final"
        and not _plan_changed_since(state, reworks(state)[-1])
    ):
        return _send_back(state, sent["blockers"], "final")
    if must_recall(state):
        return [Work("recall")]
    return move(Signal.NEXT, **_standing_answers(state, facts))


def must_recall(state: State) -> bool:
    return bool(state.settings["lessons.enabled"]) and "recall" not in state.visit.facts


def _plan_changed_since(state: State, visit: Visit) -> bool:
    return state.plan is not None and state.plan["visit"] >= visit.index


def fresh_audit(state: State) -> Json:
    facts = state.facts["measure"]
    parts = dict.fromkeys(verdict.auditors(state), len(facts["parts"]))
    return {"tree": facts["tree"], "parts": parts, "keep": []}


def _standing_answers(state: State, facts: Json) -> Json:
    """Who must read this tree. After a rework only those who objected do; after any other edit, everyone."""
    detail, before = fresh_audit(state), state.last(Stage.AUDIT)
    if before is None or _plan_changed_since(state, before):
        return detail
    missing = verdict.unanswered(state, before)
    if before.detail["tree"] == facts["tree"]:
        split = before.detail["parts"]
        standing = {
            role for role in split if role not in missing or split[role] == len(facts["parts"])
        }
    elif all(
        v.via is Signal.NEXT for v in state.visits[before.index :] if v.stage is Stage.MEASURE
    ):
        objectors = {
            role for f in findings.pooled(before) if findings.blocks(f) for role in f["roles"]
        }
        standing = set(before.detail["parts"]) - objectors - set(missing)
    else:
        return detail
    detail["parts"].update({role: before.detail["parts"][role] for role in standing})
    detail["keep"] = [
        seat for seat, answer in before.answers.items() if answer.call.role in standing
    ]
    return detail


def audit(state: State) -> Todo:
    visit = state.visit
    calls = [
        c
        for role, parts in visit.detail["parts"].items()
        for c in verdict.part_calls(role, "audit", parts)
    ]
    calls += [
        c
        for c in findings.second_calls(visit)
        if c._replace(again=False).seat not in visit.detail["keep"]
    ]
    if visit.pending(calls):
        return visit.pending(calls)
    blockers = verdict.specialist_blockers(state)
    if blockers:
        return _send_back(state, blockers, "specialists")
    missing = verdict.unanswered(state, visit)
    if missing:
        return move(Signal.UNREVIEWED, reason=f"No answer from: {', '.join(missing)}.")
    return move(Signal.NEXT, keep=_standing_verdicts(state))


def _standing_verdicts(state: State) -> list[str]:
    """What the final auditor said of this very diff, before a missing answer left the run unreviewed."""
    before = state.last(Stage.FINAL)
    if before is None or any(
        visit.stage is Stage.EXECUTE for visit in state.visits[before.index :]
    ):
        return []
    then = [visit for visit in state.all(Stage.MEASURE) if visit.index < before.index][-1].facts[
        "measure"
    ]
    if any(then[name] != state.facts["measure"][name] for name in ("tree", "parts")):
        return []
    first = {seat: answer for seat, answer in before.answers.items() if not answer.call.again}
    return (
        []
        if _plan_changed_since(state, before)
        else [s for s in first if not verdict.is_groundless(first[s].body)]
    )


def final(state: State) -> Todo:
    visit, calls = state.visit, verdict.final_calls(state)
    calls += [
        c._replace(again=True)
        for c in calls
        if (body := visit.body(c)) and verdict.is_groundless(body)
    ]
    if visit.pending(calls):
        return visit.pending(calls)
    if visit.failures:
        return move(Signal.UNREVIEWED, reason="No answer from the final auditor.")
    rulings, blockers = verdict.rulings(state, visit), verdict.final_blockers(state, visit)
    said = verdict.verdicts(visit)
    if any(body["verdict"] == "fail" and not verdict.is_groundless(body) for body in said):
        return move(
            Signal.FAILED, reason="The final auditor failed it.", blockers=blockers, rulings=rulings
        )
    if blockers:
        back = _send_back(state, blockers, "final")
        return move(back.signal, **back.detail, rulings=rulings)
    if any(map(verdict.is_groundless, said)):
        return move(
            Signal.UNREVIEWED,
            reason="The final auditor withheld a pass, citing nothing that is in the code.",
        )
    return unless_stale(state) or move(Signal.PASSED, rulings=rulings)


def unless_stale(state: State) -> Todo | None:
    """None once the tree is known to be the one that was audited."""
    if "confirm" not in state.visit.facts:
        return [Work("confirm")]
    if state.visit.facts["confirm"]["tree"] == state.facts["measure"]["tree"]:
        return None
    if sum(visit.via is Signal.STALE for visit in state.visits) >= MAX_STALE:
        return move(Signal.UNREVIEWED, reason="The files kept changing during the audit.")
    return move(Signal.STALE)


def _send_back(state: State, blockers: list[Json], source: str) -> Move:
    earlier = [visit.detail for visit in reworks(state)]
    used = sum(detail["source"] == source for detail in earlier)
    last = earlier[-1]["blockers"] if earlier else []
    disputed = any(d["id"] == old["id"] for d in verdict.disputes(state) for old in last)
    # A dispute that the final auditor has just rejected has not had its chance to be fixed.
    cleared = (disputed and source == "final") or any(
        not any(findings.same(old, new) for new in blockers) for old in last
    )
    if state.mode == "review":
        reason = "The review found blockers."
    elif source == "empty" and used:
        reason = "No file was changed."
    elif last and not cleared:
        reason = "The rework cleared no blocker."
    elif source in _LIMITS and used >= state.settings[_LIMITS[source]]:
        reason = f"The rework limit ({used}) was reached."
    else:
        first = 1 + sum(len(detail["blockers"]) for detail in earlier)
        numbered = [{**blocker, "id": f"F{n}"} for n, blocker in enumerate(blockers, first)]
        return move(
            Signal.REWORK, source=source, blockers=numbered, tree=state.facts["measure"]["tree"]
        )
    return move(Signal.FAILED, reason=reason, blockers=blockers)
