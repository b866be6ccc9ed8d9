"""How a run ended, in the words that the closing summary and the documents share."""

from __future__ import annotations

from collections import Counter

from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.audit import findings, stages, verdict
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.text import counted, one_line

SHOWN = 6
_AFTER_EDITS = {
    "passed": "Next: /ensembra:publish or /ensembra:undo (ensembra publish, undo).",
    "failed": "The edits are still there. Mend them and /ensembra:review, or /ensembra:undo (ensembra review, undo).",
}
_NEXT = {
    "halted": "To go ahead anyway: /ensembra:resume overrule <why> (ensembra resume --overrule).",
    "unreviewed": "This is neither a pass nor a fail. To try again: /ensembra:resume (ensembra resume).",
    "planned": "To carry it out: /ensembra:resume (ensembra resume).",
}


def reviewed(state: State) -> str:
    return str(
        state.options.get(
            "range", "staged changes" if "staged" in state.options else "uncommitted work"
        )
    )


def title(state: State) -> str:
    named = state.plan["title"] if state.plan else ""
    if state.mode == "review" and not state.request:
        named = f"Review of {reviewed(state)}"
    return one_line(
        named or state.request.partition("\n")[0] or state.preset.get("name", "run"), 80
    )


def all_findings(state: State) -> list[Json]:
    """The findings that stand at the end of the run, gravest first."""
    if state.mode == "analysis":
        survey = state.last(Stage.PROPOSE)
        return findings.pooled(survey) if survey else []
    last = state.last(Stage.FINAL, Stage.MEASURE)
    own = findings.pooled(last) if last else []
    dismissed = [dispute for dispute in verdict.disputes(state) if dispute["ruling"] == "dismissed"]
    standing = [
        f for f in verdict.audit_findings(state) if not any(findings.same(f, d) for d in dismissed)
    ]
    return findings.merged(standing + own)


def headline(state: State) -> str:
    """The outcome, with everything that limits how far it can be trusted."""
    outcome = state.outcome or f"at {state.stage.value}"
    count = consensus.last_tally(state)
    # The step's `unanimous` needs only the gate's rate. In a sentence, the word would belie a seat that opposed.
    unanimous = outcome == Signal.PASSED and consensus.percent(state, count) == 100
    parts = [outcome.capitalize() + ", unanimous" * unanimous]
    if count and count.rate:
        parts.append(
            f"{consensus.percent(state, count)}% consensus in {count.round} ({counted(count.models, 'model')})"
        )
    elif state.mode == "change" and state.plan:
        parts.append("no consensus was measured")
    if state.mode == "analysis" and "gather" in state.facts:
        parts.append(_coverage(state))
    if stages.reworks(state):
        parts.append(counted(len(stages.reworks(state)), "rework"))
    parts += state.facts.get("measure", {}).get("caveats", ())
    if any("overruled" in visit.detail for visit in state.visits):
        parts.append("the user overruled the gate")
    return "; ".join(parts) + "."


def _coverage(state: State) -> str:
    """Only parts that some seat really answered count as examined."""
    gathered, survey = state.facts["gather"], state.last(Stage.PROPOSE)
    read = {answer.call.part for answer in survey.answers.values()} if survey else set()
    sizes = gathered.get("part_files") or [gathered["examined"]]
    return f"{sum(sizes[part] for part in read):,} of {gathered['total']:,} files examined"


def spending(state: State) -> str:
    records = usage.calls(state)
    links = ", ".join(
        f"{number} {link}" for link, number in Counter(r["link"] for r in records).items()
    )
    about = "about " if any(record.get("estimated") for record in records) else ""
    return (
        f"{counted(len(records), 'call')} ({links}), {about}{usage.tokens(records):,} tokens."
        if records
        else ""
    )


def _next(state: State, detail: Json) -> str:
    outcome = state.outcome or ""
    if "for_good" in detail:
        return ""
    edited = state.mode == "change" and state.facts.get("measure", {}).get("files")
    return _NEXT.get(outcome) or (_AFTER_EDITS.get(outcome, "") if edited else "")


def closing(state: State, documents: list[str]) -> list[str]:
    """Fits one screen; the task report has the rest."""
    detail = state.ending.detail if state.ending else {}
    if not state.preset:
        return [detail.get("reason", headline(state))]
    found = detail.get("blockers") or [
        finding for finding in all_findings(state) if finding["located"]
    ]
    points = detail.get("points") or list(map(findings.describe, found))
    shown = 3 if state.outcome == Signal.PASSED else SHOWN
    rest = [f"…and {len(points) - shown} more in the report."] * (len(points) > shown)
    lines = [
        headline(state),
        detail.get("reason", ""),
        *(f"- {one_line(p, 200)}" for p in points[:shown]),
        *rest,
    ]
    learned = state.facts.get("learn", {}).get("lessons")
    lines += [f"Learned: {', '.join(learned)} (ensembra lessons)."] if learned else []
    lines += [
        spending(state),
        *(f"Report: {path}" for path in documents[:1]),
        _next(state, detail),
    ]
    return list(filter(None, lines))
