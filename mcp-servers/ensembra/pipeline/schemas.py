"""The one schema for each kind of call. Reasons come before decisions, since a model writes in this order."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from ensembra.errors import InvalidAnswer
from ensembra.json_schema import Json, conform, flag, many, one_of, record, text, whole
from ensembra.pipeline import handover_topics
from ensembra.pipeline.audit import findings, verdict
from ensembra.pipeline.deliberation import consensus, reuse
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call

MAX_ANSWER = 100_000
NO_TEAM = "none"

_STANCE = one_of(
    ("support", "oppose", "abstain"), "On doing the work at all, not on a detail of it."
)
_CONCERNS = many(
    record(
        text=text(), blocking=flag("True only if the work must not start until this is answered.")
    ),
    most=12,
)
_FINDINGS = many(
    record(
        path=text("Relative to the project root."),
        line=whole(),
        quote=text("One to three lines, copied exactly from the file or from the removed lines."),
        problem=text("What goes wrong, for which input, and the fix."),
        severity=one_of(findings.SEVERITIES),
    ),
    most=40,
)
_VERDICT = one_of(("pass", "rework", "fail"))
_TERMS = many(
    text(), "Identifiers and English words that the relevant code would contain.", most=20
)


def _propose(state: State, call: Call) -> Json:
    fields = {
        "summary": text("Your position, in one or two sentences."),
        "proposal": many(
            text(), "Concrete points from your speciality, naming files and symbols.", most=20
        ),
        "concerns": _CONCERNS,
    }
    if reuse.ANALYSIS in reuse.devices(state.settings):
        fields["reuse_analysis"] = record(
            candidates=many(
                record(symbol=text(), path=text()), "Existing code that does this job, or nearly."
            ),
            reason=text("For `new` despite a candidate: name it, and say what it cannot do."),
            decision=one_of(
                ("reuse", "extend", "new"),
                "`reuse`: call a candidate as it is. `extend`: change or build on it, as a fix does. `new`: neither.",
            ),
        )
    fields["stance"] = _STANCE
    if not call.again:
        fields["needs"] = many(
            text(),
            "Unseen paths, path:start-end or symbols that could change your answer. You get them, once.",
            most=8,
        )
    return record(("needs",), **fields)


def _sign(state: State, call: Call) -> Json:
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


def _plan(state: State, call: Call) -> Json:
    ids = [concern["id"] for concern in consensus.concerns(state)]
    step = record(action=text(), files=many(text(), "The files that this step creates or edits."))
    fields = {
        "title": text("At most eight words."),
        "decision": text("The approach and why, in two or three sentences."),
        "steps": many(step, least=1, most=30),
        "criteria": many(
            text(), "Acceptance criteria that can be checked against the diff.", 1, 20
        ),
        "alternatives": many(text(), "Approaches turned down, each with the reason.", most=8),
    }
    if ids:
        response = record(
            concern=one_of(ids), text=text(), resolution=one_of(("answered", "dissent"))
        )
        fields["responses"] = many(response, "One for each numbered concern.", len(ids), len(ids))
    if state.options.get("clarify"):
        fields["readings"] = many(
            text(), "Where the user's answers change what the other seats assumed."
        )
    return record(**fields)


def _final(state: State, call: Call) -> Json:
    fields = {"findings": _FINDINGS}
    count = len(state.plan["criteria"]) if state.plan else 0
    if count:
        mark = record(
            evidence=text("The file and line, or the check."),
            status=one_of(("met", "unmet", "unknown")),
        )
        fields["criteria"] = many(
            mark, "One for each acceptance criterion, in order.", count, count
        )
    ids = [dispute["id"] for dispute in verdict.open_disputes(state)]
    if ids:
        ruling = record(
            finding=one_of(ids),
            reason=text(),
            ruling=one_of(
                ("dismissed", "upheld"), "`upheld`: the finding stands and must be fixed."
            ),
        )
        fields["rulings"] = many(ruling, "One for each dispute.", len(ids), len(ids))
    return record(**fields, summary=text("Why, in two or three sentences."), verdict=_VERDICT)


def _document(state: State, call: Call) -> Json:
    wanted = state.preset["documents"]
    fields = {
        "summary": text("What was done or found and why it matters, in three to five sentences.")
    }
    if "design" in wanted:
        fields["design"] = text(
            "How the parts fit, and the constraints that the next change must respect."
        )
    if "request" in wanted:
        fields["requirement"] = text(
            "The request restated as a requirement: who needs what, and its limits."
        )
    if "impact" in wanted:
        fields["impact"] = text(
            "What this change can affect, what to watch, and how to roll it back."
        )
    fields["next_steps"] = many(text(), "Only what the record leaves open.", most=6)
    lesson = record(
        kind=one_of(("pitfall", "decision", "overruled")),
        text=text("One or two sentences that would change a later plan."),
        path=text("The file that it is about."),
        symbol=text("The function or class, or empty."),
    )
    fields["lessons"] = many(lesson, "Usually none or one.", most=3)
    return record(**fields)


def _triage(state: State, call: Call) -> Json:
    return record(
        risky=many(
            one_of(("auth", "payments", "migrations")),
            "Whichever of these it concerns at all.",
            most=3,
        ),
        reason=text("One sentence, for the user."),
        preset=one_of([*state.facts["sort"]["choices"], NO_TEAM]),
        depth=one_of(("standard", "quick", "full")),
        terms=_TERMS,
    )


_SCHEMAS: dict[str, Callable[[State, Call], Json]] = {
    "triage": _triage,
    "terms": lambda state, call: record(terms=_TERMS),
    "clarify": lambda state, call: record(questions=many(text(), most=4)),
    "propose": _propose,
    "sign": _sign,
    "plan": _plan,
    "ratify": lambda state, call: record(
        summary=text("Why, in one or two sentences."), stance=_STANCE
    ),
    "analyse": lambda state, call: record(
        findings=_FINDINGS, summary=text("Your answer to the request.")
    ),
    "handover": handover_topics.schema,
    "audit": lambda state, call: record(
        findings=_FINDINGS, summary=text("One sentence."), verdict=_VERDICT
    ),
    "final": _final,
    "document": _document,
    "consult": lambda state, call: record(
        answer=text("Plain text, with paths and lines where they help.")
    ),
}


def schema(state: State, call: Call) -> Json:
    return _SCHEMAS[call.kind](state, call)


def validated(raw: Any, shape: Json) -> Json:
    """Takes the answer as an object, or as JSON text with or without a code fence."""
    if isinstance(raw, str):
        bare = raw.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
        try:
            raw = json.loads(bare)
        except (ValueError, RecursionError) as error:
            raise InvalidAnswer(f"answer is not JSON: {error}.") from None
    body: Json = conform(raw, shape)
    if len(json.dumps(body, ensure_ascii=False)) > MAX_ANSWER:
        raise InvalidAnswer(f"answer is longer than {MAX_ANSWER:,} characters.")
    return body
