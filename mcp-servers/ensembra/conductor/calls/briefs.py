"""Assembles a seat's brief: what all seats share first, so that providers reuse the prefix, and the role last."""

from __future__ import annotations

import re
from collections.abc import Callable

from ensembra.conductor.calls import earlier_answers, prompts
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import gather
from ensembra.pipeline.audit import findings
from ensembra.pipeline.deliberation import consensus, reuse
from ensembra.pipeline.deliberation.rounds import CLARIFY, CLARIFY_KEY
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import Stage
from ensembra.sections import REQUIRED, Section

_WITHOUT_CONTEXT = ("triage", "document")
_WITHOUT_ROLE = ("triage", "terms")  # the orchestrator's prompt is about plans
_AUDITS = ("audit", "final")


def brief(run: Run, call: Call, has_prompt: bool = False) -> list[Section]:
    """`has_prompt` is for a sub-agent, whose system prompt is already its role's."""
    state = run.state
    preset = state.preset
    return [
        Section("Ground rules", prompts.PREAMBLE, data=False),
        Section("The request", state.request or "None was given: take all that is shown."),
        Section("The kind of work", f"{preset['name']}: {preset['description']}" if preset else ""),
        *_context(run, call),
        Section("Advice from earlier runs, which may be out of date", _advice(run, call), 85),
        *(_MATERIAL[call.kind](run, call) if call.kind in _MATERIAL else ()),
        Section("Guidance from the user", _guidance(run, call)),
        *_follow_up(run, call),
        Section(
            "Your role",
            "" if call.kind in _WITHOUT_ROLE else _prompt(run, call.role, has_prompt),
            data=False,
        ),
        Section(f"Your task, as {call.role}", _task(run, call, has_prompt), data=False),
    ]


def _stored(run: Run, name: str) -> list[Section]:
    return [Section(*row) for row in run.journal.get(name)]


def _context(run: Run, call: Call) -> list[Section]:
    facts = run.state.facts
    if call.kind in _WITHOUT_CONTEXT:
        return []
    if call.kind in _AUDITS:
        return _stored(run, facts["measure"]["context"])
    gathered = facts["context" if call.kind == "consult" else "gather"]
    parts = gathered.get("parts") if call.kind == "analyse" else None
    own = parts[call.part] if parts else gathered.get("by_role", {}).get(call.role)
    sections = _stored(run, gathered["context"]) + (_stored(run, own) if own else [])
    # Names are enough to suggest search terms, and the excerpts are of the wrong code anyway.
    return [section for section in sections if call.kind != "terms" or not _numbered(section)]


def _numbered(section: Section) -> set[str]:
    return set(re.findall(r"(?m)^\d+\| .*", section.text))


def _more_code(run: Run, call: Call, wanted: list[str]) -> list[Section]:
    """The named files and symbols, less the lines that the brief has already."""
    shown = {section.title: _numbered(section) for section in _context(run, call)}
    sections = []
    for title, text, *_ in gather.supplied(run, list(dict.fromkeys(wanted))) if wanted else ():
        unseen = "\n".join(
            "..." if line in shown.get(title, ()) else line for line in text.split("\n")
        )
        if unseen.strip(".\n"):
            sections.append(
                Section(title, re.sub(r"(?m)(?:^\.\.\.$\n?)+", "...\n", unseen), REQUIRED - 1)
            )
    return sections


def _advice(run: Run, call: Call) -> str:
    return (
        ""
        if call.kind == "document"
        else "\n".join(run.state.facts.get("recall", {}).get("advice", ()))
    )


def _prompt(run: Run, role: str, has_prompt: bool) -> str:
    """The last paragraph of each agent file is about the `seat` tool, which only a sub-agent has."""
    own = "" if has_prompt else run.roles[role]["prompt"].rpartition("\n\n")[0]
    return f"{own}\n\n{run.roles[role]['extra']}".strip()


def _task(run: Run, call: Call, has_tools: bool) -> str:
    state = run.state
    lines = [prompts.TASKS[call.kind]]
    if call.kind in _AUDITS:
        total = len(state.facts["measure"]["parts"])
        lines += [prompts.PART.format(number=call.part + 1, total=total)] * (total > 1)
        lines += [prompts.RECHECK] * bool(earlier_answers.earlier_blockers(state))
    lines += [prompts.RESPOND] * (call.kind == "plan" and bool(consensus.concerns(state)))
    if call.again:
        lines.append(
            {"propose": prompts.SUPPLIED, "final": prompts.GROUNDLESS}.get(
                call.kind, prompts.MISQUOTED
            )
        )
    lines += [prompts.TOOLS] * (has_tools and call.kind == "propose")
    language = state.settings["reports.language"] if call.kind in ("document", "handover") else ""
    lines += [prompts.LANGUAGE.format(language=language or "the language of the request")] * (
        call.kind != "terms"
    )
    return "\n\n".join(lines)


def _guidance(run: Run, call: Call) -> str:
    state = run.state
    notes = [
        d["note"]
        for key, d in state.decisions.items()
        if d["choice"] == "revise" and key != CLARIFY_KEY
    ]
    answers = state.decisions.get(CLARIFY_KEY, {}).get("note")
    # The other seats stay blind to the answers in R1, so that the plan can show where the readings differ.
    if answers and (call.kind != "propose" or call.role == CLARIFY.role):
        asked = [
            q
            for v in state.all(Stage.PROPOSE)
            for q in (v.body(CLARIFY) or {}).get("questions", ())
        ]
        notes.append("\n".join(["The planner asked:", *asked, f"The user answered: {answers}"]))
    return "\n\n".join(notes)


def _follow_up(run: Run, call: Call) -> list[Section]:
    first = run.state.visit.body(call._replace(again=False)) if call.again else None
    if first is None:
        return []
    if call.kind == "propose":
        return [
            *_more_code(run, call, first["needs"]),
            Section("Your first answer", earlier_answers.proposal(first), 95),
        ]
    lost = [
        finding
        for finding in first["findings"]
        if findings.is_grave(finding) and not finding["located"]
    ]
    return [
        Section("Your findings whose quotes were not found", earlier_answers.listed_findings(lost))
    ]


def _for_sign(run: Run, call: Call) -> list[Section]:
    proposals = consensus.proposals(run.state)
    own = earlier_answers.proposal(proposals[call.role]) if call.role in proposals else ""
    peers = consensus.peers(run.state, call.role).items()
    shown = [
        Section(f"Proposal {label}", earlier_answers.proposal(proposals[author]))
        for label, author in peers
    ]
    return [*shown, Section("What you proposed", own, 95)]


def _for_plan(run: Run, call: Call) -> list[Section]:
    state = run.state
    proposals = consensus.proposals(state)
    if proposals:
        sections = [
            Section(f"Proposal from {role}", earlier_answers.proposal(body))
            for role, body in proposals.items()
        ]
    else:
        sections = [Section("Lenses", prompts.ALONE, data=False)]
        for role in state.preset["seats"]:
            lens = "\n\n".join(
                [*run.roles[role]["prompt"].split("\n\n")[:2], run.roles[role]["extra"]]
            )
            sections.append(Section(f"Lens: {role}", lens, 95, data=False))
    earlier = [event["plan"]["text"] for event in state.events if event["kind"] == "planned"]
    asked = [
        name
        for visit in state.all(Stage.PROPOSE)
        for a in visit.answers.values()
        for name in a.body.get("needs", ())
    ]
    return [
        *(
            code._replace(weight=90)
            for code in _more_code(run, call, [*reuse.real_candidates(proposals), *asked])
        ),
        *sections,
        Section("Remarks from the second round", earlier_answers.remarks(state), 95),
        Section("Concerns that the plan must answer", earlier_answers.concerns(state)),
        Section("The plan that the user sent back", earlier[-1] if earlier else ""),
        Section("Tests first", prompts.TDD if state.options.get("tdd") else "", data=False),
        Section(
            "Parallel work", prompts.PARALLEL if state.options.get("parallel") else "", data=False
        ),
    ]


def _plan(run: Run, call: Call) -> list[Section]:
    return [Section("The plan", run.state.plan["text"])] if run.state.plan else []


def _for_audit(run: Run, call: Call) -> list[Section]:
    measured = run.state.facts["measure"]
    return [
        *_plan(run, call),
        *_stored(run, measured["notes"]),
        Section(
            "Blockers that sent the work back", earlier_answers.earlier_blockers(run.state), 95
        ),
        *_stored(run, measured["parts"][call.part]),
    ]


def _for_final(run: Run, call: Call) -> list[Section]:
    return [
        *_for_audit(run, call),
        *(Section(*pair) for pair in earlier_answers.for_final(run.state).items()),
    ]


def _for_document(run: Run, call: Call) -> list[Section]:
    parts = run.state.facts.get("measure", {}).get("parts", ())
    diff = [section._replace(weight=50) for part in parts[:1] for section in _stored(run, part)]
    return [
        *_plan(run, call),
        *diff,
        *(Section(*pair) for pair in earlier_answers.for_scribe(run.state).items()),
    ]


def _for_triage(run: Run, call: Call) -> list[Section]:
    choices = run.state.facts["sort"]["choices"].items()
    return [
        Section("Presets", "\n".join(f"{name}: {description}" for name, description in choices))
    ]


_MATERIAL: dict[str, Callable[[Run, Call], list[Section]]] = {
    "triage": _for_triage,
    "sign": _for_sign,
    "plan": _for_plan,
    "ratify": _plan,
    "audit": _for_audit,
    "final": _for_final,
    "document": _for_document,
}
