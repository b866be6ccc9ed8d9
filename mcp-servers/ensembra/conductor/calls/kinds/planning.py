"""The orchestrator's call, which turns the proposals into one plan."""

from __future__ import annotations

from ensembra.conductor.calls.kinds import earlier_answers
from ensembra.conductor.calls.kinds.kind import CallKind
from ensembra.conductor.calls.kinds.scanned_code import gets_short_context, more_code, scanned_code
from ensembra.conductor.core import weights
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, one_of, record, text
from ensembra.pipeline.deliberation import consensus, milestones, reuse
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import Stage
from ensembra.sections import Section

_LIMITS = (
    "What the plan knowingly leaves out or gets wrong, which the user reads before any edit. Name "
    "any requirement of a spec that it defers."
)
_MILESTONES = (
    f"If the work needs more than {milestones.LONG_PLAN} steps, make it milestones that each leave "
    f"the project working, by starting every step and criterion with {milestones.tag(1)}or "
    f"{milestones.tag(2)}and so on. Each is then carried out and audited by itself."
)
_RESPOND = (
    "Answer each numbered concern by changing the plan or by showing why it does not apply. If you "
    "go ahead in spite of one, record it as dissent; never call it answered."
)
_ALONE = (
    "There was no deliberation. Look at the request through each of these lenses yourself, then "
    "decide."
)
_EDITED = "The user edited that plan by hand. Keep their changes unless their note says otherwise."
_TESTS_FIRST = (
    "The user wants tests first. Make the first step the tests that fail today and will pass "
    "afterwards."
)
_PARALLEL = (
    "Steps that share no file may be given to different workers, so make each step complete in "
    "itself."
)


def _schema(state: State, call: Call) -> Json:
    step = record(action=text(), files=many(text(), "The files that this step creates or edits."))
    criteria = "Acceptance criteria that can be checked against the diff."
    fields = {
        "title": text("At most eight words."),
        "decision": text("The approach and why, in two or three sentences."),
        "steps": many(step, least=1, most=30),
        "criteria": many(text(), criteria, least=1, most=20),
        "limits": many(text(), _LIMITS, most=8),
        "alternatives": many(text(), "Approaches turned down, each with the reason.", most=8),
    }
    ids = [concern.id for concern in consensus.concerns(state)]
    if ids:
        resolution = one_of(("answered", "dissent"))
        response = record(concern=one_of(ids), text=text(), resolution=resolution)
        fields["responses"] = many(response, "One for each numbered concern.", len(ids), len(ids))
    if state.options.get("clarify"):
        readings = "Where the user's answers change what the other seats assumed."
        fields["readings"] = many(text(), readings)
    return record(**fields)


def _material(run: Run, call: Call) -> list[Section]:
    state = run.state
    concerns = [f"{each.id} ({each.role}): {each.text}" for each in consensus.concerns(state)]
    planned = [event for event in state.events if event["kind"] == "planned"]
    named = [] if gets_short_context(run, call) else _code_that_seats_named(state)
    sections = [
        *more_code(run, call, named, weights.CODE_FOR_THE_PLAN),
        *(_proposals(state) or _lenses(run)),
        Section("Remarks from the second round", _second_round(state), weights.EARLIER_ANSWERS),
        Section("Concerns that the plan must answer", "\n".join(concerns)),
        Section("The plan that the user sent back", planned[-1]["plan"]["text"] if planned else ""),
    ]
    if planned and planned[-1]["plan"]["by"] == "user":
        sections.append(Section("The user's edits", _EDITED, data=False))
    if state.options.get("tdd"):
        sections.append(Section("Tests first", _TESTS_FIRST, data=False))
    if state.options.get("parallel"):
        sections.append(Section("Parallel work", _PARALLEL, data=False))
    return sections


def _code_that_seats_named(state: State) -> list[str]:
    named = list(reuse.real_candidates(consensus.proposals(state)))
    for visit in state.all(Stage.PROPOSE):
        for answer in visit.answers_of("propose"):
            named += answer.proposal.get("needs", [])
    return named


def _proposals(state: State) -> list[Section]:
    return [
        Section(f"Proposal from {role}", earlier_answers.proposal(answer))
        for role, answer in consensus.proposals(state).items()
    ]


def _lenses(run: Run) -> list[Section]:
    """Returns the opening of each seat's prompt, for a plan that is made without the seats."""
    sections = [Section("Lenses", _ALONE, data=False)]
    for name in run.state.preset["seats"]:
        role = run.roles[name]
        lens = "\n\n".join([*role["prompt"].split("\n\n")[:2], role["extra"]])
        sections.append(Section(f"Lens: {name}", lens, weights.LENSES, data=False))
    return sections


def _second_round(state: State) -> str:
    visit = state.last(Stage.SIGN)
    if visit is None:
        return ""
    lines = []
    for role, answer in consensus.votes(visit).items():
        concerns = [concern["text"] for concern in answer["concerns"]]
        lines.append(" ".join([f"{role} ({answer['stance']}): {answer['summary']}", *concerns]))
    return "\n".join(lines)


PLAN = CallKind(
    doing="writes the plan",
    task=(
        "Write the plan. Whoever carries it out pays for every word, so say each thing once, and "
        "spend the words on the cases that they would get wrong. "
        f"{_MILESTONES}"
    ),
    schema=_schema,
    context=scanned_code,
    material=_material,
    with_tools="Open the code that the plan turns on, in one message, unless it is shown above.",
    reminders=lambda state, call: [_RESPOND] if consensus.concerns(state) else [],
)
