"""The scribe's call, which supplies the prose of a run's documents."""

from __future__ import annotations

from collections.abc import Sequence

from ensembra.conductor.calls.kinds import earlier_answers
from ensembra.conductor.calls.kinds.kind import CallKind, nothing, the_plan
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, one_of, record, text
from ensembra.pipeline.audit import checks, findings, verdict
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model.records import Blocker
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.sections import Section

_MOST_FILES = 100
_MOST_FINDINGS = 40
# By document, the field that holds its prose and what the field asks for.
_PROSE = {
    "design": (
        "design",
        "How the parts fit, and the constraints that the next change must respect.",
    ),
    "request": (
        "requirement",
        "The request restated as a requirement: who needs what, and its limits.",
    ),
    "impact": ("impact", "What this change can affect, what to watch, and how to roll it back."),
}
_LESSON = record(
    kind=one_of(("pitfall", "decision", "overruled")),
    text=text("One or two sentences that would change a later plan."),
    path=text("The file that it is about."),
    symbol=text("The function or class, or empty."),
)


def _schema(state: State, call: Call) -> Json:
    summary = "What was done or found and why it matters, in three to five sentences."
    fields = {"summary": text(summary)}
    for document, (field, description) in _PROSE.items():
        if document in state.preset["documents"]:
            fields[field] = text(description)
    fields["next_steps"] = many(text(), "Only what the record leaves open.", most=6)
    fields["lessons"] = many(_LESSON, "Usually none or one.", most=3)
    return record(**fields)


def _record_of_the_run(run: Run, call: Call) -> list[Section]:
    state = run.state
    ending = state.visit
    judged = state.before(ending)
    outcome = [ending.via.value, ending.detail.get("reason", "")]
    files = []
    measured = state.facts.get("measure")
    if measured:
        outcome += checks.limits(state) + measured["caveats"]
        files = [file["path"] for file in measured["files"]]
    overruled = [visit.detail["overruled"] for visit in state.visits if "overruled" in visit.detail]
    last_words = [
        f"{answer.call.seat}: {answer.opinion['summary']}"
        for answer in judged.answers_of("analyse", "audit", "final")
    ]
    remaining: Sequence[Blocker] = ending.detail.get("blockers") or [
        *verdict.audit_findings(state),
        *findings.pooled(judged),
    ]
    return [
        *the_plan(run, call),
        Section("Outcome", "; ".join(filter(None, outcome))),
        Section("Checks", checks.in_counts(checks.current(state)["checks"])),
        Section("Files changed", "\n".join(files[:_MOST_FILES])),
        Section("Alternatives turned down", "\n".join(plan.draft(state).get("alternatives", ()))),
        Section("Overruled by the user", "\n".join(overruled)),
        Section("What the audit sent back", earlier_answers.blockers_sent_back(state)),
        Section("Last word", "\n".join(last_words)),
        Section("Findings that remain", earlier_answers.listed(remaining[:_MOST_FINDINGS])),
    ]


DOCUMENT = CallKind(
    doing="writes the report",
    task="Write the prose for this run's documents from the record above.",
    schema=_schema,
    context=nothing,
    material=_record_of_the_run,
    takes_advice=False,
    language="reports",
)
