"""The next step from Execute to the final verdict."""

from __future__ import annotations

from ensembra.pipeline.audit import checks, findings, verdict
from ensembra.pipeline.audit.rework import reworks, send_back
from ensembra.pipeline.model.records import Blocker, Detail, Finding, RaisedDispute
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import BY_CODE, Ask, Call, Edit, Move, Todo, Work, end, move
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.text import some

MAX_STALE = 2


def edit_id(state: State) -> str:
    return f"e{len(state.all(Stage.EXECUTE))}"


def execute(state: State) -> Todo:
    return [Edit(edit_id(state))]


def measure(state: State) -> Todo:
    facts = state.visit.facts.get("measure")
    if facts is None:
        return [Work("measure")]
    if not facts["files"] and state.mode.reviews:
        detail: Detail = {"reason": "There is no change to review.", "for_good": True}
        return move(Signal.UNREVIEWED, detail)
    blockers = verdict.measured_blockers(state)
    if blockers:
        return send_back(state, blockers, "specialists" if facts["files"] else "empty")
    if state.mode.edits:
        refusal = if_refused(state, facts["signals"], "Go on to the audit?")
        if refusal:
            return refusal
    untouched = _untouched_final_blockers(state)
    if untouched:
        return send_back(state, untouched, "final")
    if to_reprobe(state) and "reprobe" not in state.visit.facts:
        return [Work("reprobe")]
    unmended = _still_reproduced(state)
    if unmended:
        return send_back(state, unmended, "specialists")
    if "auditors" not in state.visit.facts:
        return [Work("auditors")]
    if must_recall(state):
        return [Work("recall")]
    return move(Signal.NEXT, _next_audit(state))


def to_reprobe(state: State) -> list[Finding]:
    """Returns each reproduced finding that has gone back, unless it is disputed.

    Those of earlier reworks are among them, since a later one can undo a fix.
    """
    disputed = {dispute["id"] for dispute in verdict.disputes(state)}
    blockers = [blocker for visit in reworks(state) for blocker in visit.detail["blockers"]]
    due = filter(findings.is_reproduced, filter(None, map(findings.as_finding, blockers)))
    by_probe = {str(each["probe"]): each for each in due}  # of two ids, the later one counts
    return [finding for finding in by_probe.values() if finding["id"] not in disputed]


def _still_reproduced(state: State) -> list[Finding]:
    """Returns the findings whose probes still show a fault, with the new output.

    Each was reproduced before, so one more sighting is enough, whatever the old code does.
    """
    if "reprobe" not in state.visit.facts:
        return []
    results = state.visit.facts["reprobe"]["results"]
    return [
        {**each, "probed": {"result": "reproduced", "output": results[each["id"]]["output"]}}
        for each in to_reprobe(state)
        if results[each["id"]]["result"] in ("reproduced", "old-too", "once")
    ]


def if_refused(state: State, risks: list[str], question: str) -> Move | None:
    """Asks about each risk that stops a run, and returns the cancellation if the user says no."""
    for risk in risks:
        ask = Ask(f"risk:{risk}", f"{risk} {question}", ("continue", "cancel"))
        if state.require_choice(ask) == "cancel":
            return end(Signal.CANCELLED, risk)
    return None


def _untouched_final_blockers(state: State) -> list[Blocker]:
    """Returns the final auditor's blockers, if the work came back unchanged and undisputed."""
    visit = state.visit
    if visit.via is not Signal.NEXT or not reworks(state) or visit.detail.get("disputes"):
        return []
    rework = reworks(state)[-1]
    is_unchanged = rework.detail["tree"] == state.facts["measure"]["tree"]
    if is_unchanged and rework.detail["source"] == "final" and not _replanned_since(state, rework):
        return rework.detail["blockers"]
    return []


def must_recall(state: State) -> bool:
    return bool(state.settings["lessons.enabled"]) and "recall" not in state.visit.facts


def _replanned_since(state: State, visit: Visit) -> bool:
    return state.plan is not None and state.plan["visit"] >= visit.index


def fresh_audit(state: State) -> Detail:
    """Returns the detail of an audit in which every auditor reads every part."""
    facts = state.facts["measure"]
    parts = dict.fromkeys(verdict.auditors(state), len(facts["parts"]))
    return {"tree": facts["tree"], "parts": parts, "keep": []}


def _next_audit(state: State) -> Detail:
    """Returns the detail of the audit that is due, which keeps the answers that still stand."""
    detail = fresh_audit(state)
    earlier = state.last(Stage.AUDIT)
    if earlier is None or _replanned_since(state, earlier):
        return detail
    standing = _standing_auditors(state, earlier)
    for role in standing:
        detail["parts"][role] = earlier.detail["parts"][role]
    detail["keep"] = [call.seat for call in earlier.answers if call.role in standing]
    return detail


def _standing_auditors(state: State, earlier: Visit) -> set[str]:
    """Returns who need not read again: after a rework, those who had found nothing."""
    facts = state.facts["measure"]
    parts = earlier.detail["parts"]
    missing = verdict.unanswered(state, earlier)
    if earlier.detail["tree"] == facts["tree"]:
        # Somebody who has read some parts can go on, unless the diff is now split differently.
        return {role for role in parts if role not in missing or parts[role] == len(facts["parts"])}
    measured = [visit for visit in state.all(Stage.MEASURE) if visit.index > earlier.index]
    if any(visit.via is not Signal.NEXT for visit in measured):
        return set()  # somebody edited outside Execute
    found = filter(findings.is_borne_out, findings.pooled(earlier))
    finders = {role for finding in found for role in finding["roles"]}
    return set(parts) - finders - set(missing)


def audit(state: State) -> Todo:
    visit = state.visit
    calls: list[Call] = []
    for role, parts in visit.detail["parts"].items():
        calls += verdict.part_calls(role, "audit", parts)
    follow_ups = findings.follow_up_calls(visit)
    calls += [call for call in follow_ups if call.first.seat not in visit.detail["keep"]]
    waiting = visit.pending(calls)
    if waiting:
        return waiting
    found = verdict.specialist_blockers(state)
    to_confirm = [finding for finding in found if _needs_agreement(state, finding)]
    blockers = [*checks.blockers(state), *(each for each in found if each not in to_confirm)]
    missing = verdict.unanswered(state, visit)
    if state.mode.reviews and not missing and all(map(_was_reproduced, blockers)):
        blockers = []  # a review has no second pass, so the final auditor reads before it ends
    if (blockers or missing) and checks.are_pending(state):  # all faults go back together
        return []
    if blockers:
        return send_back(state, blockers, "specialists")
    if missing:
        return end(Signal.UNREVIEWED, f"No answer from: {', '.join(missing)}.")
    if to_confirm:
        return move(Signal.NEXT, {"keep": [], "disputes": _as_disputes(state, to_confirm)})
    return move(Signal.NEXT, {"keep": _standing_verdicts(state)})


def _was_reproduced(blocker: Blocker) -> bool:
    finding = findings.as_finding(blocker)
    return finding is not None and findings.is_reproduced(finding)


def _needs_agreement(state: State, blocker: Finding) -> bool:
    """Returns whether this is a review, and the blocker rests on a specialist's reading alone."""
    is_sure = findings.is_reproduced(blocker) or BY_CODE in blocker["roles"]
    return state.mode.reviews and not is_sure


def _as_disputes(state: State, blockers: list[Finding]) -> list[RaisedDispute]:
    """Returns the blockers as disputes. Nobody else can dispute a review, so code does."""
    first = len(verdict.disputes(state)) + 1
    reason = "Only one reading says so. Uphold it if the fault is real, and dismiss it if not."
    return [
        {**finding, "id": f"F{number}", "reason": reason}
        for number, finding in enumerate(blockers, first)
    ]


def _standing_verdicts(state: State) -> list[str]:
    """Returns the final auditor's seats that judged this very diff before the run was resumed."""
    earlier = state.last(Stage.FINAL)
    if earlier is None or _replanned_since(state, earlier):
        return []
    if any(visit.index > earlier.index for visit in state.all(Stage.EXECUTE)):
        return []
    measured = [visit for visit in state.all(Stage.MEASURE) if visit.index < earlier.index]
    then = measured[-1].facts["measure"]
    now = state.facts["measure"]
    if then["tree"] != now["tree"] or then["parts"] != now["parts"]:
        return []
    return [
        answer.call.seat
        for answer in earlier.answers_of("final")
        if not answer.call.again and not verdict.is_groundless(answer.opinion)
    ]


def final(state: State) -> Todo:
    visit = state.visit
    calls = verdict.final_calls(state)
    answered = [visit.answers[call] for call in calls if call in visit.answers]
    reproduced = verdict.specialist_blockers(state)  # only a review comes here with any
    if not reproduced:
        calls += [each.call.follow_up for each in answered if verdict.is_groundless(each.opinion)]
    waiting = visit.pending(calls)
    if waiting:
        return waiting
    if checks.are_pending(state):
        return []
    if checks.blockers(state):
        own = filter(findings.blocks, findings.pooled(visit))
        return send_back(state, [*checks.blockers(state), *reproduced, *own], "specialists")
    if any(call in visit.failures for call in calls):
        if reproduced:
            reason = "The review found blockers. The final auditor did not answer."
            return move(Signal.FAILED, {"reason": reason, "blockers": list(reproduced)})
        return end(Signal.UNREVIEWED, "No answer from the final auditor.")
    return _judge(state)


def _judge(state: State) -> Todo:
    """Returns what follows from the final auditor's verdicts, once all are in."""
    rulings = verdict.rulings(state, state.visit)
    blockers = [*verdict.specialist_blockers(state), *verdict.final_blockers(state, state.visit)]
    opinions = verdict.verdicts(state.visit)
    if any(each["verdict"] == "fail" and not verdict.is_groundless(each) for each in opinions):
        reason = "The final auditor failed it."
        return move(Signal.FAILED, {"reason": reason, "blockers": blockers, "rulings": rulings})
    if blockers:
        back = send_back(state, blockers, "final")
        return move(back.signal, {**back.detail, "rulings": rulings})
    if any(map(verdict.is_groundless, opinions)):
        reason = "The final auditor withheld a pass, citing nothing that is in the code."
        if any(map(findings.is_unconfirmed, findings.pooled(state.visit))):
            reason = "The final auditor names a fault that its own probe does not show."
        return end(Signal.UNREVIEWED, reason)
    return unless_stale(state) or move(Signal.PASSED, {"rulings": rulings})


def unless_stale(state: State) -> Todo | None:
    """Returns None once the tree is known to be the audited one, and otherwise what to do."""
    if "confirm" not in state.visit.facts:
        return [Work("confirm")]
    if state.visit.facts["confirm"]["tree"] == state.facts["measure"]["tree"]:
        return None
    if sum(visit.via is Signal.STALE for visit in state.visits) >= MAX_STALE:
        changed = some(state.visit.facts["confirm"].get("changed", []))
        return end(Signal.UNREVIEWED, f"These files kept changing during the audit: {changed}.")
    return move(Signal.STALE)
