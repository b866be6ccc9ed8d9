"""The calls that judge a diff: each specialist's audit, and the final verdict."""

from __future__ import annotations

from ensembra.conductor.calls.kinds import earlier_answers
from ensembra.conductor.calls.kinds.kind import (
    FINDINGS_RULES,
    MISQUOTED,
    PROBE_SCHEMA,
    CallKind,
    FollowUp,
    doubtful_findings,
    findings_schema,
    named_files,
    the_plan,
)
from ensembra.conductor.core import weights
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, one_of, record, text
from ensembra.pipeline.audit import checks, verdict
from ensembra.pipeline.model.facts import MeasureFacts
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import Stage
from ensembra.scan.context.for_request import size_of
from ensembra.scan.context.weights import DIFF_CHANGED_SOURCE
from ensembra.sections import REQUIRED, Section
from ensembra.text import capped

_MOST_IN_THE_OUTLINE = 200
_LEAST_CONTEXT = 4_500  # characters
_VERDICT = one_of(("pass", "rework", "fail"))
_REQUIREMENTS = many(
    record(
        numbers=text("The spec's [#] numbers that this is about, such as `1-7, 9`."),
        evidence=text("The file and line, or what is missing."),
        status=one_of(
            ("met", "unmet", "deferred"),
            "`deferred`: the plan says that it leaves this out, it is another milestone's, or an "
            "amendment's words overrule it. Give no mark to what earlier work met and this diff "
            "leaves alone.",
        ),
    ),
    "Between them, these cover every numbered requirement that this part of the diff can settle.",
)
_PART = (
    "This is part {number} of {total}. The other parts are read separately, so what you do not "
    "see may be there."
)
_RECHECK = (
    "The work was sent back before. Check that those blockers are fixed, and that the fix is sound."
)
_LEAVE_DISPUTES = (
    "One that is disputed is for the final auditor to rule on, so do not raise it again."
)


_PROBES = (
    "Where a fault can be made to happen, give its finding a `probe`: a short script that calls "
    "the real code and prints a line starting with `FAULT:`, with what it got and what was due, "
    "only if the fault is there. Catch an exception that is the fault, since a crash or a "
    "time-out shows nothing. Code runs it in a sandbox with no network, on the new code and on "
    "the old. A fault that it shows sends the work back whatever its severity, and one whose "
    "probe runs to its end without one does not. Most differences from the old code are intended, "
    "so say in `problem` why the request did not mean this one."
)
_CRITERIA_PROBES = (
    "A criterion can have a probe too, which prints `FAULT:` if it is unmet and `MET` if it is met."
)
_TRYING = (
    "You can try a few probes before you answer: call `seat` with your ticket and `probe` or, in a "
    "terminal, run `ensembra seat TICKET --probe FILE`. One probe may test several suspicions, and "
    "may crash on the old code. You get the new code's output, and a result: `reproduced`, or "
    "`nothing` if it ended well with no fault."
)
_ALONE = (
    "No specialist has read this change. After tracing it, ask what real users bring that the code "
    "never mentions: their files, formats, platforms, settings and habits, the project's other "
    "features, two calls at once, and a failure halfway. Most faults that get shipped are such "
    "omissions."
)


def can_probe(state: State) -> bool:
    return "auditors" in state.facts and bool(state.facts["auditors"]["how_to_probe"])


def room_around(diff: int) -> int:
    """Returns the characters of code that a sub-agent gets beside so many of a diff."""
    return _LEAST_CONTEXT + 2 * diff


def _code_around_the_change(run: Run, call: Call) -> list[Section]:
    """Returns it all for a provider. A seat that can open files gets more only for more diff."""
    measured = run.state.facts["measure"]
    context = run.sections(measured["context"])
    if call not in run.state.visit.tickets:
        return context
    room = room_around(size_of(run.sections(measured["parts"][call.part])))
    kept = []
    for section in sorted(context, key=lambda section: -section.weight):
        size = size_of([section])
        if section.weight >= DIFF_CHANGED_SOURCE:  # no diff can be judged without what is around it
            size = min(size, room * 3 // 4)
        if size <= room:
            room -= size
            kept.append(section)
    return [section for section in context if section in kept]


def _evidence(run: Run, call: Call) -> list[Section]:
    measured = run.state.facts["measure"]
    how_to_probe = run.state.facts["auditors"]["how_to_probe"] if can_probe(run.state) else ""
    sent_back = earlier_answers.blockers_sent_back(run.state)
    return [
        *the_plan(run, call),
        *_checks(run.state),
        *run.sections(measured["notes"]),
        Section("How this project runs a script", how_to_probe),
        Section("Every file of the change", _outline(measured), weights.EARLIER_ANSWERS),
        Section("Blockers that sent the work back", sent_back, weights.EARLIER_ANSWERS),
        *run.sections(measured["parts"][call.part]),
    ]


def _outline(measured: MeasureFacts) -> str:
    """Returns what the whole change consists of, for a seat that reads one part of it."""
    if len(measured["parts"]) == 1:
        return ""
    rows = [
        f"{file['path']} ({file['status']}, +{file['added']} -{file['removed']})"
        for file in measured["files"]
    ]
    return "\n".join(capped(rows, _MOST_IN_THE_OUTLINE))


def _checks(state: State) -> list[Section]:
    facts = checks.current(state)
    results = []
    for check in facts["checks"]:
        heading = f"`{check['command']}` {checks.status_in_words(check)}."
        if check["status"] == "pending":
            heading += " Code holds the verdict until it has, and sends the work back if it fails."
        elif check["tests_run"]:
            heading += f" Tests run: {check['tests_run']:,}."
        # Where the failures are known by name, their output is only noise.
        is_explained = check["status"] in ("passed", "pending") or checks.details(check)
        output = [] if is_explained else [check["output"]]
        results.append("\n".join([heading, *checks.details(check), *output]))
    results += [f"Not verified: {limit}." for limit in facts["unverified"]]
    return [
        Section("Checks", "\n\n".join(results)),
        Section("Do the tests prove the change?", facts["proof"]["text"] if facts["proof"] else ""),
    ]


def _reminders(state: State, call: Call) -> list[str]:
    reminders = []
    if call.kind == "final" and not verdict.auditors(state):
        reminders.append(_ALONE)
    total = len(state.facts["measure"]["parts"])
    if total > 1:
        reminders.append(_PART.format(number=call.part + 1, total=total))
    if earlier_answers.blockers_sent_back(state):
        reminders.append(_RECHECK if call.kind == "final" else f"{_RECHECK} {_LEAVE_DISPUTES}")
    if can_probe(state):
        reminders.append(_PROBES)
        if call.kind == "final" and state.plan and state.plan["criteria"]:
            reminders.append(_CRITERIA_PROBES)
        if call in state.visit.tickets:
            reminders.append(_TRYING)
    return reminders


def _audit_schema(state: State, call: Call) -> Json:
    return record(
        findings=findings_schema(can_probe(state)), summary=text("One sentence."), verdict=_VERDICT
    )


AUDIT = CallKind(
    doing="audits the change",
    task=(
        "Audit the diff from your speciality. Judge what it adds, removes or breaks, and leave "
        "older faults alone. Do not hunt outside your speciality, but a grave fault that you "
        f"happen to see there is still a finding. {FINDINGS_RULES} One `high` or `critical` "
        "finding sends the work back: say `rework` if you have one, `fail` if the whole approach "
        "is wrong, and otherwise `pass`."
    ),
    schema=_audit_schema,
    context=_code_around_the_change,
    material=_evidence,
    reminders=_reminders,
    follow_up=MISQUOTED,
)


def _final_schema(state: State, call: Call) -> Json:
    fields = {"findings": findings_schema(can_probe(state))}
    count = len(state.plan["criteria"]) if state.plan else 0
    if count:
        marked = {
            "evidence": text("The file and line, or the check."),
            "status": one_of(("met", "unmet", "unknown")),
        }
        if can_probe(state):
            marked["probe"] = PROBE_SCHEMA
        mark = record(("probe",), **marked)
        fields["criteria"] = many(
            mark, "One for each acceptance criterion, in order.", count, count
        )
    if state.facts["gather"].get("requirements"):
        fields["requirements"] = _REQUIREMENTS
    ids = [dispute["id"] for dispute in verdict.open_disputes(state)]
    if ids:
        upheld = "`upheld`: the finding stands and must be fixed."
        ruling = record(
            finding=one_of(ids), reason=text(), ruling=one_of(("dismissed", "upheld"), upheld)
        )
        fields["rulings"] = many(ruling, "One for each dispute.", len(ids), len(ids))
    return record(**fields, summary=text("Why, in two or three sentences."), verdict=_VERDICT)


def _evidence_and_audit(run: Run, call: Call) -> list[Section]:
    state = run.state
    verdicts = [
        f"{answer.call.seat} ({answer.opinion['verdict']}): {answer.opinion['summary']}"
        for answer in state.all(Stage.AUDIT)[-1].answers_of("audit")
    ]
    specs = [section for section in named_files(run, call) if section.weight == REQUIRED]
    found = verdict.audit_findings(state)
    located = [finding for finding in found if finding["located"]]
    not_located = [finding for finding in found if not finding["located"]]
    disputes = [
        f"{earlier_answers.listed([dispute])}\n  disputed because: {dispute['reason']}"
        for dispute in verdict.open_disputes(state)
    ]
    criteria = state.plan["criteria"] if state.plan else []
    numbered = [f"{number}. {criterion}" for number, criterion in enumerate(criteria, 1)]
    return [
        *specs,
        *_evidence(run, call),
        Section("The specialists' verdicts", "\n".join(verdicts)),
        Section("Their findings", earlier_answers.listed(located)),
        Section("Findings whose quotes were not found", earlier_answers.listed(not_located)),
        Section("Disputes to rule on", "\n".join(disputes)),
        Section("Criteria to mark, in order", "\n".join(numbered)),
    ]


FINAL = CallKind(
    doing="gives the verdict",
    task=(
        f"Give the final verdict on this change. {FINDINGS_RULES} The specialists' located "
        "findings are kept, so repeat one only if its consequence is graver than its label, or to "
        "confirm one whose probe showed nothing: that probe may be broken, so judge by the code, "
        "and give a mended probe or none. A criterion that is `unknown` "
        "does not stop a pass: say what would settle it."
    ),
    schema=_final_schema,
    context=_code_around_the_change,
    material=_evidence_and_audit,
    reminders=_reminders,
    follow_up=FollowUp(
        "Your first verdict withheld a pass without a high or critical finding whose quote is in "
        "the code, an unmet criterion or an upheld dispute, or it had such a finding whose probe "
        "showed nothing or whose quote was not found. Give the whole verdict again: with such "
        "grounds, or as a pass. If a fault is real and its probe is wrong, mend the probe or give "
        "the finding without one.",
        doubtful_findings,
    ),
)
