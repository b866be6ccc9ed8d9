"""What stands between a change and `passed`."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.pipeline.audit import checks, findings, requirements
from ensembra.pipeline.model.records import (
    Blocker,
    CriterionStatus,
    Dispute,
    Finding,
    Mark,
    Opinion,
    Ruling,
)
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import FINAL_AUDITOR, Call, KindName
from ensembra.pipeline.model.table import Stage

_MET = r"(?m)^MET\b"
_EMPTY_DIFF: Blocker = {
    "signature": "empty diff",
    "problem": "No file has changed, and an empty diff never passes.",
}


class Criterion(NamedTuple):
    """An acceptance criterion, and what the final auditor made of it."""

    text: str
    status: CriterionStatus
    evidence: str
    was_run: bool = False  # whether a probe bore the status out


def part_calls(role: str, kind: KindName, parts: int) -> list[Call]:
    return [Call(role, kind, part) for part in range(parts)]


def final_calls(state: State) -> list[Call]:
    return part_calls(FINAL_AUDITOR, "final", len(state.facts["measure"]["parts"]))


def verdicts(final: Visit) -> list[Opinion]:
    """Returns the final auditor's last word on each part."""
    answers = sorted(final.answers_of("final"), key=lambda answer: answer.call.again)
    return list({answer.call.part: answer.opinion for answer in answers}.values())


def is_groundless(opinion: Opinion) -> bool:
    """Returns whether a final verdict is no clean pass, and cites nothing that can be found.

    Nobody reads after the final auditor, so neither a wrong probe nor a wrong quote may silence
    its grave finding.
    """
    grave = list(filter(findings.is_grave, opinion["findings"]))
    if opinion["verdict"] == "pass" and not any(map(findings.is_doubtful, grave)):
        return False
    if opinion["verdict"] == "fail" and not grave:
        return False  # it judges the approach as a whole, which has no line to quote
    return not (
        any(map(findings.blocks, opinion["findings"]))
        or any(_read(mark).status == "unmet" for mark in opinion.get("criteria", ()))
        or any(mark["status"] == "unmet" for mark in opinion.get("requirements", ()))
        or any(ruling["ruling"] == "upheld" for ruling in opinion.get("rulings", ()))
    )


def auditors(state: State) -> list[str]:
    """Returns who has been seated for one of the run's diffs. Nobody leaves after a rework."""
    roles: list[str] = []
    for visit in state.visits:
        if "auditors" in visit.facts:
            roles += visit.facts["auditors"]["reasons"]
        if visit.stage is Stage.AUDIT:
            roles += visit.detail["parts"]
    return list(dict.fromkeys(roles))


def unanswered(state: State, audit: Visit) -> list[str]:
    """Returns the auditors who have not answered for every part that they were due to read."""

    def has_answered(role: str) -> bool:
        parts = audit.detail["parts"].get(role)
        if parts is None:
            return False
        return all(call in audit.answers for call in part_calls(role, "audit", parts))

    return [role for role in auditors(state) if not has_answered(role)]


def measured_blockers(state: State) -> list[Blocker]:
    """Returns what sends work back with no model asked. None of it can be disputed."""
    return checks.blockers(state) if state.facts["measure"]["files"] else [_EMPTY_DIFF]


def disputes(state: State) -> list[Dispute]:
    """Returns each disputed finding, with its ruling once the final auditor has given one."""
    ruled: dict[str, Ruling] = {}
    for visit in state.visits:
        ruled.update(visit.detail.get("rulings", {}))
    raised: list[Dispute] = []
    for visit in state.all(Stage.MEASURE, Stage.FINAL):
        for dispute in visit.detail.get("disputes", ()):
            ruling = ruled.get(dispute["id"])
            if ruling:
                raised.append({**dispute, "ruling": ruling["ruling"], "why": ruling["why"]})
            else:
                raised.append({**dispute, "ruling": None, "why": ""})
    return raised


def open_disputes(state: State) -> list[Dispute]:
    return [dispute for dispute in disputes(state) if dispute["ruling"] is None]


def audit_findings(state: State) -> list[Finding]:
    """Returns what the specialists and the code's own rules have found, as it now stands."""
    audit = state.last(Stage.AUDIT)
    by_rules = state.facts["measure"]["findings"] if "measure" in state.facts else []
    by_seats = findings.pooled(audit) if audit else []
    return findings.merged(by_rules + by_seats)


def is_covered(finding: Finding, by: list[Dispute]) -> bool:
    """Returns whether one of the disputes answers this very finding, from the same seats.

    A dispute with what was only read does not answer what has since been shown by running.
    """
    return any(
        findings.adds_nothing(finding, dispute)
        and set(finding["roles"]) <= set(dispute["roles"])
        and (findings.is_reproduced(dispute) or not findings.is_reproduced(finding))
        for dispute in by
    )


def standing_findings(state: State) -> list[Finding]:
    """Returns what the auditors have found in the change as it is now, less what was dismissed."""
    return findings.merged(_standing(state))


def lesser_findings(state: State) -> list[Finding]:
    """Returns the standing findings that are located and block nothing."""
    located = [finding for finding in _standing(state) if finding["located"]]
    return findings.merged(finding for finding in located if not findings.blocks(finding))


def _standing(state: State) -> list[Finding]:
    # A final verdict that came before the last measuring was about another tree.
    last = state.last(Stage.FINAL, Stage.MEASURE)
    by_final_auditor = findings.pooled(last) if last else []
    dismissed = [each for each in disputes(state) if each["ruling"] == "dismissed"]
    by_specialists = [each for each in audit_findings(state) if not is_covered(each, dismissed)]
    return by_specialists + by_final_auditor


def specialist_blockers(state: State) -> list[Finding]:
    """Returns the findings that block, less those that a standing dispute covers."""
    standing = [dispute for dispute in disputes(state) if dispute["ruling"] != "upheld"]
    blocking = filter(findings.blocks, audit_findings(state))
    return [finding for finding in blocking if not is_covered(finding, standing)]


def rulings(state: State, final: Visit) -> dict[str, Ruling]:
    """Returns a ruling for each open dispute. It is dismissed only if no part says otherwise."""
    given = [ruling for opinion in verdicts(final) for ruling in opinion.get("rulings", ())]
    decided: dict[str, Ruling] = {}
    for dispute in open_disputes(state):
        said = {
            each["ruling"]: each["reason"] for each in given if each["finding"] == dispute["id"]
        }
        if set(said) == {"dismissed"}:
            decided[dispute["id"]] = {"ruling": "dismissed", "why": said["dismissed"]}
        else:
            why = said.get("upheld", "No ruling was given.")
            decided[dispute["id"]] = {"ruling": "upheld", "why": why}
    return decided


def criteria(state: State) -> list[Criterion]:
    """Returns each acceptance criterion as it was marked over all parts of the diff."""
    if state.plan is None:
        return []
    final = state.last(Stage.FINAL)
    sheets = []
    if final and final.index >= state.plan["visit"]:  # earlier marks are for another plan
        sheets = [opinion.get("criteria", []) for opinion in verdicts(final)]
    return [
        _marked(text, [sheet[number] for sheet in sheets if number < len(sheet)])
        for number, text in enumerate(state.plan["criteria"])
    ]


def _marked(text: str, marks: list[Mark]) -> Criterion:
    """Returns the criterion as unmet if one part says so, and otherwise as met if one does."""
    read = sorted(map(_read, marks), key=lambda each: each.was_run)
    by_status = {each.status: each._replace(text=text) for each in read}
    unmarked = Criterion(text, "unknown", "")
    return by_status.get("unmet") or by_status.get("met") or by_status.get("unknown") or unmarked


def _read(mark: Mark) -> Criterion:
    """Returns what one mark comes to once its probe is counted. It has no text yet."""
    probed = mark.get("probed")
    if probed and probed["result"] in ("reproduced", "old-too"):
        return Criterion("", "unmet", probed["output"], was_run=True)
    # A probe that checks nothing shows no fault either, so it must say that it came to its end.
    says_met = probed and probed["result"] == "nothing" and re.search(_MET, probed["output"])
    if says_met and mark["status"] != "unmet":
        return Criterion("", "met", mark["evidence"], was_run=True)
    return Criterion("", mark["status"], mark["evidence"])


def final_blockers(state: State, final: Visit) -> list[Blocker]:
    """Returns the rejected disputes, the final auditor's own blockers and the unmet criteria."""
    ruled = rulings(state, final)
    upheld: list[Blocker] = []
    for dispute in open_disputes(state):
        ruling = ruled[dispute["id"]]
        if ruling["ruling"] == "upheld":
            agreed = (
                "The final auditor agrees" if state.mode.reviews else "The dispute was rejected"
            )
            also = [*dispute.get("also", ()), f"{agreed}: {ruling['why']}"]
            rejected: Dispute = {**dispute, "also": also}
            upheld.append(rejected)
    own = [
        finding
        for finding in filter(findings.blocks, findings.pooled(final))
        if findings.is_reproduced(finding)
        or not any(findings.adds_nothing(finding, known) for known in upheld)
    ]
    unmet: list[Blocker] = [
        {"signature": text, "problem": f"Criterion not met: {text} ({evidence})"}
        for text, status, evidence, _ in criteria(state)
        if status == "unmet"
    ]
    unmet += [
        {"signature": each.text, "problem": f"Requirement not met: {each.text} ({each.evidence})"}
        for each in requirements.of(state)
        if each.status == "unmet"
    ]
    return [*upheld, *own, *unmet]


def obstacles(state: State) -> list[str]:
    """Returns each condition of a pass that does not hold. The fold refuses a pass until none."""
    final = state.visit
    audit = state.last(Stage.AUDIT)
    measure = state.facts.get("measure")
    if final.stage is not Stage.FINAL or audit is None or measure is None:
        return ["the audit has not been held"]
    all_read = all(call in final.answers for call in final_calls(state))
    all_passed = all(
        opinion["verdict"] == "pass" and not is_groundless(opinion) for opinion in verdicts(final)
    )
    confirmed = final.facts.get("confirm")
    conditions = {
        "the diff is empty or a check newly fails": not measured_blockers(state),
        "a check has not finished": not checks.are_pending(state),
        "an auditor has not answered": not unanswered(state, audit),
        "a specialist's blocker is open": not specialist_blockers(state),
        "the final auditor has not read every part": all_read,
        "the final auditor has not passed it": all_passed,
        "a blocker of the final auditor's is open": not final_blockers(state, final),
        "the tree is not the one audited": confirmed and confirmed["tree"] == measure["tree"],
    }
    return [fault for fault, holds in conditions.items() if not holds]
