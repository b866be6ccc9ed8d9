"""Earlier answers, as plain text for a later seat to read."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.pipeline.audit import findings, verdict
from ensembra.pipeline.audit.rework import probed_again, reworks
from ensembra.pipeline.model.records import Blocker, Probed, Proposal, ReuseAnalysis
from ensembra.pipeline.model.state import State


def proposal(answer: Proposal) -> str:
    lines = [f"{answer['stance']}: {answer['summary']}"]
    lines += [f"- {point}" for point in answer["proposal"]]
    for concern in answer["concerns"]:
        label = "Blocking concern" if concern["blocking"] else "Concern"
        lines.append(f"{label}: {concern['text']}")
    if "reuse_analysis" in answer:
        lines.append(_reuse(answer["reuse_analysis"]))
    return "\n".join(lines)


def _reuse(analysis: ReuseAnalysis) -> str:
    candidates = ", ".join(
        f"{candidate['symbol']} ({candidate['found'] or 'not found in the project'})"
        for candidate in analysis["candidates"]
    )
    return f"Reuse: {analysis['decision']}. {analysis['reason']} Candidates: {candidates or 'none'}"


def _with_output(result: str, probed: Probed) -> str:
    return f"  {result}: {probed['output'].strip() or '(it printed nothing)'}"


def listed(blockers: Iterable[Blocker]) -> str:
    """Returns each blocker on a line, with its quote on the next if it has one."""
    lines = []
    for blocker in blockers:
        lines.append(findings.describe(blocker))
        finding = findings.as_finding(blocker)
        if finding:
            lines.append(f"  quote: {finding['quote']}")
        if finding and "probed" in finding:
            lines.append(_with_output(findings.how_known(finding), finding["probed"]))
        if finding and findings.needs_a_better_probe(finding):  # the probe may be what is wrong
            lines.append(f"  probe: {finding['probe']['command']}\n{finding['probe']['code']}")
    return "\n".join(lines)


def blockers_sent_back(state: State) -> str:
    """Returns what each rework was for, with the reason of any dispute that still stands."""
    disputes = verdict.disputes(state)
    reasons = {each["id"]: each["reason"] for each in disputes if each["ruling"] != "upheld"}
    again = probed_again(state)
    lines = []
    for visit in reworks(state):
        if visit.detail["source"] == "empty":
            continue
        for blocker in visit.detail["blockers"]:
            lines.append(listed([blocker]))
            if blocker["id"] in again:  # with its output, since a crash shows no fault either
                probed = again[blocker["id"]]
                lines.append(_with_output(findings.AFTER_A_REWORK[probed["result"]], probed))
            if blocker["id"] in reasons:
                lines.append(f"  disputed: {reasons[blocker['id']]}")
        lines += [listed([finding]) for finding in visit.detail.get("lesser", ())]
    return "\n".join(lines)
