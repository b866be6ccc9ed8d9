"""Phase 0: builds the context that every seat reads."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core import lookups, named_files
from ensembra.conductor.core.run import Run
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.model.facts import GatherFacts
from ensembra.scan.context import for_request, weights
from ensembra.scan.index.index import Index
from ensembra.scan.project import skills
from ensembra.scan.project.overview import summary
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section

_TIMES_SHORTER = 10  # than the whole context is the one for a seat that can open files


def gather(run: Run, cancel: Cancel) -> GatherFacts:
    index = lookups.index_of(run)
    cancel.check()
    facts: GatherFacts = {
        "files": [],
        "total": len(index.files),
        "examined": 0,
        "weak": False,
        "skills": [],
    }
    terms = " ".join(search_terms(run.state) or ())
    if run.state.mode.reviews:  # its diff will decide what is worth reading
        outline = Section(for_request.STRUCTURE, "\n".join(summary(index)), weights.STRUCTURE)
        facts["context"] = run.journal.put([outline])
    elif run.state.mode.surveys:
        facts.update(_for_analysis(run, index, terms))
    else:
        facts.update(_for_request(run, index, terms))
    return facts


def _for_request(run: Run, index: Index, terms: str) -> GatherFacts:
    state = run.state
    asked = [state.request]
    if "earlier" in state.options:  # an amendment may break what its spec asked for
        asked[:0] = state.options["earlier"]["request"].split(named_files.THEN)
    named = named_files.read(run.project.root, asked)
    # The first line's words count most.
    lines = [f"{terms} {state.request.lstrip()}", state.options.get("context", "")]
    if "earlier" in state.options:
        lines.append(state.options["earlier"]["plan"])
    request = "\n".join(filter(None, [*lines, *named.requirements]))
    ranking = Ranking(index, request, state.options.get("paths", ()))
    budget = state.settings["scan.budget"]
    if not state.mode.edits:  # one answer to a question needs less than a team's plan does
        budget //= 2
    items, code = for_request.items_and_code(ranking, state.settings, budget)
    facts: GatherFacts = {
        "files": ranking.paths[:FILES],
        "context": run.journal.put(items + code),
        "named_files": run.journal.put(named.sections),
        "requirements": named.requirements if state.mode.edits else [],
        "examined": len(code),
        "weak": bool(state.request) and for_request.is_weak(ranking, code),
        "skills": skills.matching(index.root, request) if state.mode.edits else [],
    }
    if state.mode.edits:
        short = for_request.map_and_code(ranking, budget // _TIMES_SHORTER)
        facts["short_context"] = run.journal.put(short)
    return facts


def _for_analysis(run: Run, index: Index, terms: str) -> GatherFacts:
    from ensembra.scan.context.for_analysis import survey  # here, since few runs are analyses

    state = run.state
    settings = state.settings
    ranking = Ranking(index, state.request, state.options.get("paths", ()))
    most_parts = max(1, settings["budget.survey_calls"] // max(1, len(state.preset["seats"])))
    by_risk = state.preset["riskiest_first"]
    found = survey(ranking, state.request, terms, run.router.room(), most_parts, by_risk)
    files = dict.fromkeys(section.title for part in found.parts for section in part)
    items = for_request.items(ranking, settings, settings["scan.budget"] // 2)
    words_decide = len(found.parts) > 1 and not by_risk and not ranking.query.places
    return {
        "files": list(files)[:FILES],
        "context": run.journal.put(items),
        "parts": [run.journal.put(part) for part in found.parts],
        "part_files": found.completed,
        "examined": sum(found.completed),
        "total": found.total,
        "weak": words_decide and ranking.is_foreign(),
    }
