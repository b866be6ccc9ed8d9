"""Earlier answers and decisions, as plain text for a later seat to read."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.json_schema import Json
from ensembra.pipeline.audit import findings, stages, verdict
from ensembra.pipeline.deliberation import consensus, plan
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage


def proposal(body: Json) -> str:
    lines = [f"{body['stance']}: {body['summary']}", *(f"- {point}" for point in body["proposal"])]
    lines += [
        f"{'Blocking concern' if c['blocking'] else 'Concern'}: {c['text']}"
        for c in body["concerns"]
    ]
    analysis = body.get("reuse_analysis")
    if analysis:
        named = [
            f"{c['symbol']} ({c['found'] or 'not found in the project'})"
            for c in analysis["candidates"]
        ]
        lines.append(
            f"Reuse: {analysis['decision']}. {analysis['reason']} Candidates: {', '.join(named) or 'none'}"
        )
    return "\n".join(lines)


def remarks(state: State) -> str:
    visit = state.last(Stage.SIGN)
    bodies = consensus.votes(visit) if visit else {}
    return "\n".join(
        " ".join(
            [
                f"{role} ({body['stance']}): {body['summary']}",
                *(c["text"] for c in body["concerns"]),
            ]
        )
        for role, body in bodies.items()
    )


def concerns(state: State) -> str:
    return "\n".join(f"{c['id']} ({c['role']}): {c['text']}" for c in consensus.concerns(state))


def listed_findings(found: Iterable[Json]) -> str:
    return "\n".join(
        findings.describe(f) + (f"\n  quote: {f['quote']}" if "quote" in f else "") for f in found
    )


def earlier_blockers(state: State) -> str:
    sent = [visit.detail for visit in stages.reworks(state) if visit.detail["source"] != "empty"]
    reasons = {d["id"]: d["reason"] for d in verdict.disputes(state) if d["ruling"] != "upheld"}
    return "\n".join(
        listed_findings([blocker])
        + (f"\n  disputed: {reasons[blocker['id']]}" if blocker["id"] in reasons else "")
        for detail in sent
        for blocker in detail["blockers"]
    )


def for_final(state: State) -> dict[str, str]:
    pool, held = verdict.audit_findings(state), state.last(Stage.AUDIT)
    said = (
        [f"{seat} ({a.body['verdict']}): {a.body['summary']}" for seat, a in held.answers.items()]
        if held
        else []
    )
    criteria = state.plan["criteria"] if state.plan else []
    disputes = [
        f"{listed_findings([d])}\n  disputed because: {d['reason']}"
        for d in verdict.open_disputes(state)
    ]
    return {
        "The specialists' verdicts": "\n".join(said),
        "Their findings": listed_findings(f for f in pool if f["located"]),
        "Findings whose quotes were not found": listed_findings(
            f for f in pool if not f["located"]
        ),
        "Disputes to rule on": "\n".join(disputes),
        "Criteria to mark, in order": "\n".join(
            f"{n}. {text}" for n, text in enumerate(criteria, 1)
        ),
    }


def for_scribe(state: State) -> dict[str, str]:
    ending, judged = state.visit, state.visits[-2]
    measured = state.facts.get("measure", {})
    open_findings = ending.detail.get("blockers") or verdict.audit_findings(
        state
    ) + findings.pooled(judged)
    checks = [f"{check['command']}: {check['status']}" for check in measured.get("checks", ())]
    return {
        "Outcome": "; ".join(
            filter(None, [state.outcome, ending.detail.get("reason"), *measured.get("caveats", ())])
        ),
        "Checks": "\n".join(checks),
        "Files changed": "\n".join(file["path"] for file in measured.get("files", ())[:100]),
        "Alternatives turned down": "\n".join(plan.draft(state).get("alternatives", ())),
        "Overruled by the user": "\n".join(
            v.detail["overruled"] for v in state.visits if "overruled" in v.detail
        ),
        "What the audit sent back": earlier_blockers(state),
        "Last word": "\n".join(
            f"{seat}: {a.body['summary']}" for seat, a in judged.answers.items()
        ),
        "Findings that remain": listed_findings(open_findings[:40]),
    }
