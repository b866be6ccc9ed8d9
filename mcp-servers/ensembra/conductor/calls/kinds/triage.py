"""The light calls before any deliberation: sorting the request, and finding words to search for."""

from __future__ import annotations

from ensembra.conductor.calls.kinds.kind import CallKind, nothing
from ensembra.conductor.calls.kinds.scanned_code import numbered_lines
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json, many, one_of, record, text
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.request.triage import NO_TEAM
from ensembra.sections import Section

_TERMS = many(
    text(), "Identifiers and English words that the relevant code would contain.", most=20
)


def _triage_schema(state: State, call: Call) -> Json:
    grounds = one_of(("auth", "payments", "migrations"))
    return record(
        risky=many(grounds, "Whichever of these it concerns at all.", most=3),
        reason=text("One sentence, for the user."),
        preset=one_of([*state.facts["sort"]["choices"], NO_TEAM]),
        depth=one_of(("standard", "quick", "full")),
        terms=_TERMS,
    )


def _presets(run: Run, call: Call) -> list[Section]:
    choices = run.state.facts["sort"]["choices"]
    return [Section("Presets", "\n".join(f"{name}: {what}" for name, what in choices.items()))]


TRIAGE = CallKind(
    doing="sizes up the request",
    task=(
        "Choose the cheapest preset and depth that will do this well. `none` needs no team and "
        "ignores the depth: it is for a question, a single command, or a small mechanical edit, "
        "even one that corrects something. `quick` is one plan and one audit, and foresees as many "
        "faults as the team: right for a located fix, and for a feature of up to some 500 lines in "
        "one part of the project, even if its design is left open. `standard` calls the whole "
        "team, at three times the cost: right for an unknown cause, for work across several parts, "
        "and for a request that asks for opinions or doubts whether the work should be done. "
        "`full` is for work that is hard to take back. Code that misbehaves is `bugfix`; new, "
        "changed or faster behaviour is `feature`. Judge the size alone, and name any risky "
        "ground: code raises the depth for that. Auth includes sessions and permissions. Also give "
        "search terms."
    ),
    schema=_triage_schema,
    context=nothing,
    material=_presets,
    is_light=True,
)


def _names_without_code(run: Run, call: Call) -> list[Section]:
    """Returns the scan without its excerpts, which are of the wrong code anyway."""
    return [
        section
        for section in run.sections(run.state.facts["gather"]["context"])
        if not numbered_lines(section)
    ]


TERMS = CallKind(
    doing="looks for search terms",
    task=(
        "The request's own words found little in this project. Give the words that its code would "
        "use."
    ),
    schema=lambda state, call: record(terms=_TERMS),
    context=_names_without_code,
    is_light=True,
    language=None,
)
