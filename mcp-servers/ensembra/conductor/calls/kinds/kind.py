"""What a kind of call is made of, and the pieces that several kinds share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from ensembra.conductor.calls.kinds import earlier_answers
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, one_of, record, text, whole
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Answer, Call
from ensembra.sections import Section


def nothing(run: Run, call: Call) -> list[Section]:
    return []


class FollowUp(NamedTuple):
    """What is added to the brief when a seat is called a second time."""

    task: str
    material: Callable[[Run, Answer], list[Section]]  # made from the seat's first answer


class CallKind(NamedTuple):
    """All that one kind of call differs in. `briefs.brief` puts the parts in order."""

    doing: str  # what the user sees after the seat's name, such as "writes the plan"
    task: str  # what the seat is asked to do; its role's own prompt says how it thinks
    schema: Callable[[State, Call], Json]  # reasons go before decisions, as a model writes in order
    context: Callable[[Run, Call], list[Section]]  # the project's code, which a round's seats share
    material: Callable[[Run, Call], list[Section]] = nothing  # what the run has produced so far
    reminders: Callable[[State, Call], list[str]] | None = None  # paragraphs after the task
    follow_up: FollowUp | None = None
    with_tools: str = ""  # a paragraph for whoever holds a ticket, and so can open files
    is_light: bool = False  # a small model will do, and the role's prompt is left out
    takes_advice: bool = True  # whether lessons from earlier runs are shown
    language: Literal["request", "reports"] | None = "request"  # which one the answer is in


def named_files(run: Run, call: Call) -> list[Section]:
    gathered = run.state.facts["gather"]
    return run.sections(gathered["named_files"]) if "named_files" in gathered else []


def the_plan(run: Run, call: Call) -> list[Section]:
    plan = run.state.plan
    if plan is None:
        return []
    sections = [Section("The plan", plan["text"])]
    if "milestone" in plan and call.kind != "ratify":
        milestone = plan["milestone"]
        due = (
            f"The change is milestone {milestone['number']} of {milestone['of']}: only steps "
            f"{', '.join(map(str, milestone['steps']))} are due in it. Those before them have "
            "passed an audit, and those after them are not missing."
        )
        sections.append(Section("What is due", due, data=False))
    return sections


FINDINGS_RULES = (
    "Report every fault that you can point to, and go on after the first few: each one that you "
    "leave out is shipped. Code searches for each quote, and a finding whose quote is not in the "
    "named file counts for nothing; for something missing, quote the place that lacks it. Severity "
    "follows what happens to a user, and not how small the fix or how particular the input is. "
    "`critical`: lost data or a hole. `high`: a wrong result, a crash or a broken acceptance "
    "criterion, for any input that real users bring, or whatever else your role calls so. "
    "`medium`: it works, but misleads or is needlessly slow or fragile. `low`: the rest. Report no "
    "taste. An empty list is a good answer."
)
PROBE_SCHEMA = record(
    file=text("A new file, relative to the project root."),
    code=text("Its whole content."),
    command=text("The shell command that runs it, from the project root."),
)


def findings_schema(with_probes: bool = False) -> Json:
    fields = {
        "path": text("Relative to the project root."),
        "line": whole(),
        "quote": text(
            "One to three lines, copied exactly from the file or from the removed lines."
        ),
        "problem": text("What goes wrong, for which input, and the fix."),
        "severity": one_of(findings.SEVERITIES),
    }
    if with_probes:
        fields["probe"] = PROBE_SCHEMA
    return many(record(("probe",), **fields), most=40)


def doubtful_findings(run: Run, first: Answer) -> list[Section]:
    found = first.opinion["findings"]
    lost = earlier_answers.listed(each for each in found if findings.is_lost(each))
    unconfirmed = earlier_answers.listed(
        each for each in found if findings.needs_a_better_probe(each)
    )
    return [
        Section("Your findings whose quotes were not found", lost),
        Section("Your findings whose probes showed nothing", unconfirmed),
    ]


MISQUOTED = FollowUp(
    "Code could not bear out the findings of yours that are listed above. Give each again, with an "
    "exact quote and the right path, or with a mended probe, or with none if no probe can show "
    "it. Leave it out if it was wrong. Repeat no other finding.",
    doubtful_findings,
)
