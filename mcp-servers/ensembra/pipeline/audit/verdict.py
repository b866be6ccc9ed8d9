"""What stands between a change and `passed`."""

from __future__ import annotations

from ensembra.json_schema import Json
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.state import State, Visit
from ensembra.pipeline.model.steps import FINAL_AUDITOR, Call
from ensembra.pipeline.model.table import Stage

EMPTY = "empty diff"


def part_calls(role: str, kind: str, parts: int) -> list[Call]:
    return [Call(role, kind, part) for part in range(parts)]


def final_calls(state: State) -> list[Call]:
    return part_calls(FINAL_AUDITOR, "final", len(state.facts["measure"]["parts"]))


def verdicts(final: Visit) -> list[Json]:
    """The final auditor's last word on each part."""
    answers = sorted(final.answers.values(), key=lambda answer: answer.call.again)
    return list({answer.call.part: answer.body for answer in answers}.values())


def is_groundless(body: Json) -> bool:
    """Whether a final verdict withholds a pass for nothing that can be found. `fail` may judge the whole."""
    if body["verdict"] == "pass" or (
        body["verdict"] == "fail" and not any(map(findings.is_grave, body["findings"]))
    ):
        return False
    return not (
        any(map(findings.blocks, body["findings"]))
        or any(mark["status"] == "unmet" for mark in body.get("criteria", ()))
        or any(ruling["ruling"] == "upheld" for ruling in body.get("rulings", ()))
    )


def auditors(state: State) -> list[str]:
    """The preset's, and any that the risk in a diff has called in. Risk never takes one away."""
    called = [
        role
        for v in state.all(Stage.MEASURE)
        for role in v.facts.get("measure", {}).get("auditors", ())
    ]
    return list(dict.fromkeys(state.preset["auditors"] + called))


def unanswered(state: State, audit: Visit) -> list[str]:
    """Auditors who have not answered for every part of the diff that they were due to read."""
    return [
        role
        for role in auditors(state)
        if role not in audit.detail["parts"]
        or any(
            c.seat not in audit.answers
            for c in part_calls(role, "audit", audit.detail["parts"][role])
        )
    ]


def measured_blockers(measure: Json) -> list[Json]:
    """What sends work back with no model asked. None of it can be disputed."""
    if not measure["files"]:
        return [
            {"signature": EMPTY, "problem": "No file has changed, and an empty diff never passes."}
        ]
    return [
        {
            "signature": f"{check['command']} {check['signature']}",
            "problem": f"`{check['command']}` fails:\n{check['output']}",
        }
        for check in measure["checks"]
        if check["status"] == "broken"
    ]


def disputes(state: State) -> list[Json]:
    """Each disputed blocker with its `reason` and, once the final auditor has spoken, its `ruling`."""
    rulings = {
        key: ruling
        for visit in state.visits
        for key, ruling in visit.detail.get("rulings", {}).items()
    }
    raised = [d for visit in state.all(Stage.MEASURE) for d in visit.detail.get("disputes", ())]
    return [{**dispute, **rulings.get(dispute["id"], {"ruling": None})} for dispute in raised]


def open_disputes(state: State) -> list[Json]:
    return [dispute for dispute in disputes(state) if dispute["ruling"] is None]


def audit_findings(state: State) -> list[Json]:
    """What the specialists and the code's own rules have found, as it now stands."""
    audit = state.last(Stage.AUDIT)
    by_code = state.facts.get("measure", {}).get("findings", [])
    return findings.merged([*by_code, *(findings.pooled(audit) if audit else ())])


def specialist_blockers(state: State) -> list[Json]:
    set_aside = [dispute for dispute in disputes(state) if dispute["ruling"] != "upheld"]
    return [
        finding
        for finding in filter(findings.blocks, audit_findings(state))
        if not any(
            findings.same(finding, d) and set(finding["roles"]) <= set(d["roles"])
            for d in set_aside
        )
    ]


def rulings(state: State, final: Visit) -> dict[str, Json]:
    """A dispute is dismissed only if the final auditor says so, and says the opposite for no part."""
    given = [ruling for body in verdicts(final) for ruling in body.get("rulings", ())]
    decided = {}
    for dispute in open_disputes(state):
        said = {r["ruling"]: r["reason"] for r in given if r["finding"] == dispute["id"]}
        ruling = "dismissed" if "dismissed" in said and "upheld" not in said else "upheld"
        decided[dispute["id"]] = {"ruling": ruling, "why": said.get(ruling, "No ruling was given.")}
    return decided


def criteria(state: State) -> list[Json]:
    """Each acceptance criterion with its `status` and `evidence`, over all parts of the diff."""
    final = state.last(Stage.FINAL)
    texts = state.plan["criteria"] if state.plan else []
    current = final and state.plan and final.index >= state.plan["visit"]
    sheets = [body.get("criteria", ()) for body in verdicts(final)] if final and current else []
    marked = []
    for number, text in enumerate(texts):
        marks = {
            sheet[number]["status"]: sheet[number]["evidence"]
            for sheet in sheets
            if number < len(sheet)
        }
        status = next((status for status in ("unmet", "met") if status in marks), "unknown")
        marked.append({"text": text, "status": status, "evidence": marks.get(status, "")})
    return marked


def final_blockers(state: State, final: Visit) -> list[Json]:
    ruled = rulings(state, final)
    upheld = [
        {**dispute, "also": [f"The dispute was rejected: {ruled[dispute['id']]['why']}"]}
        for dispute in open_disputes(state)
        if ruled[dispute["id"]]["ruling"] == "upheld"
    ]
    own = [f for f in findings.pooled(final) if findings.blocks(f)]
    unmet = [
        {
            "signature": mark["text"],
            "problem": f"Criterion not met: {mark['text']} ({mark['evidence']})",
        }
        for mark in criteria(state)
        if mark["status"] == "unmet"
    ]
    return upheld + [f for f in own if not any(findings.same(f, d) for d in upheld)] + unmet


def obstacles(state: State) -> list[str]:
    """Empty only when every condition of a pass holds. The fold refuses a pass otherwise."""
    final, audit, measure = state.visit, state.last(Stage.AUDIT), state.facts.get("measure")
    if final.stage is not Stage.FINAL or audit is None or measure is None:
        return ["the audit has not been held"]
    conditions = {
        "the diff is empty or a check newly fails": not measured_blockers(measure),
        "an auditor has not answered": not unanswered(state, audit),
        "a specialist's blocker is open": not specialist_blockers(state),
        "the final auditor has not read every part": all(
            c.seat in final.answers for c in final_calls(state)
        ),
        "the final auditor has not passed it": all(
            body["verdict"] == "pass" for body in verdicts(final)
        ),
        "a blocker of the final auditor's is open": not final_blockers(state, final),
        "the tree is not the one audited": final.facts.get("confirm", {}).get("tree")
        == measure["tree"],
    }
    return [fault for fault, holds in conditions.items() if not holds]
