"""The calls of the three rounds, and the planner's questions before them."""

from __future__ import annotations

from ensembra.conductor.calls.kinds import earlier_answers
from ensembra.conductor.calls.kinds.kind import CallKind, FollowUp, the_plan
from ensembra.conductor.calls.kinds.scanned_code import more_code, scanned_code
from ensembra.conductor.core import weights
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, flag, many, one_of, record, text
from ensembra.pipeline.deliberation import consensus, reuse
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Answer, Call
from ensembra.sections import Section

_STANCE = one_of(
    ("support", "oppose", "abstain"), "On doing the work at all, not on a detail of it."
)
_BLOCKING = flag("True only if the work must not start until this is answered.")
_CONCERNS = many(record(text=text(), blocking=_BLOCKING), most=12)
_REUSE_ANALYSIS = record(
    candidates=many(record(symbol=text(), path=text()), "Up to two that do this job, or nearly."),
    reason=text("One sentence. For `new`, name a candidate and say what it cannot do."),
    decision=one_of(
        ("reuse", "extend", "new"),
        "`reuse`: call a candidate as it is. `extend`: change or build on it, as a fix does. "
        "`new`: neither.",
    ),
)
_NEEDS = many(
    text(),
    "Unseen paths, path:start-end or symbols that could change your answer. You get them, once.",
    most=8,
)

CLARIFY = CallKind(
    doing="prepares questions",
    task=(
        "Before you plan, ask the user up to four questions. Ask only what the code cannot tell "
        "you and what would change the plan, and offer the likely answers in the question. No "
        "questions is a good answer."
    ),
    schema=lambda state, call: record(questions=many(text(), most=4)),
    context=scanned_code,
)


def _proposal_schema(state: State, call: Call) -> Json:
    fields = {
        "summary": text("Your position, in one short sentence."),
        "proposal": many(text(), most=20),
        "concerns": _CONCERNS,
    }
    if reuse.ANALYSIS in reuse.devices(state.settings):
        fields["reuse_analysis"] = _REUSE_ANALYSIS
    fields["stance"] = _STANCE
    if not call.again:
        fields["needs"] = _NEEDS
    return record(("needs",), **fields)


def _what_was_needed(run: Run, first: Answer) -> list[Section]:
    said = earlier_answers.proposal(first.proposal)
    return [
        *more_code(run, first.call.follow_up, first.proposal["needs"], weights.CODE_ON_REQUEST),
        Section("Your first answer", said, weights.EARLIER_ANSWERS),
    ]


PROPOSE = CallKind(
    doing="advises on the plan",
    task=(
        "Answer your role's own question about this work, and no other: the others answer theirs, "
        "and whoever writes the plan can see the obvious approach, so do not describe it. Give at "
        "most six points in `proposal`, the likeliest to hurt a user first. Each is one sentence "
        "of at most 35 words, with the concrete case and what must happen. Support the work if it "
        "is worth doing, even with concerns or with nothing to add. If the project already does "
        "this, oppose and say how to use it. Keep `concerns` for what the plan cannot simply take "
        "in as a step. If the request leans on something that you cannot see, abstain, and say in "
        "your summary what you lack."
    ),
    schema=_proposal_schema,
    context=scanned_code,
    follow_up=FollowUp(
        "You asked for more code, and what exists of it is above. Give your whole answer again.",
        _what_was_needed,
    ),
    with_tools=(
        "The brief has only a map of the code. Open the parts that your question needs yourself, "
        "in one message, and omit `needs`."
    ),
)


def _signing_schema(state: State, call: Call) -> Json:
    labels = list(consensus.peers(state, call.role))
    signature = record(
        proposal=one_of(labels),
        reason=text("One sentence. For `disagree`, the fault and what to do instead."),
        vote=one_of(("agree", "disagree", "abstain")),
    )
    return record(
        peer_signatures=many(signature, "One for each proposal.", len(labels), len(labels)),
        summary=text("Your position now, in one or two sentences."),
        concerns=_CONCERNS,
        stance=_STANCE,
    )


def _proposals_to_sign(run: Run, call: Call) -> list[Section]:
    proposals = consensus.proposals(run.state)
    sections = [
        Section(f"Proposal {label}", earlier_answers.proposal(proposals[author]))
        for label, author in consensus.peers(run.state, call.role).items()
    ]
    if call.role in proposals:
        own = earlier_answers.proposal(proposals[call.role])
        sections.append(Section("What you proposed", own, weights.EARLIER_ANSWERS))
    return sections


SIGN = CallKind(
    doing="reads the others' proposals",
    task=(
        "Sign each of your colleagues' proposals. Agree if following it would do no harm, even "
        "where you would have put it differently. Disagree if it is wrong about the code, or would "
        "make the result worse, and say what to do instead. Then give your stance, and only "
        "concerns that nobody has raised yet."
    ),
    schema=_signing_schema,
    context=scanned_code,
    material=_proposals_to_sign,
)

RATIFY = CallKind(
    doing="votes on the plan",
    task=(
        "This plan is the user's own, or the result of a divided vote. Say whether the work should "
        "go ahead as planned."
    ),
    schema=lambda state, call: record(
        summary=text("Why, in one or two sentences."), stance=_STANCE
    ),
    context=scanned_code,
    material=the_plan,
)
