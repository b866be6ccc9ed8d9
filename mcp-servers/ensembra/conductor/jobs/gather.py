"""Phase 0: builds the context that every seat reads, and looks up what seats name."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.risk.file_change import Change
from ensembra.scan.code import references
from ensembra.scan.context import for_diff, for_request, on_demand
from ensembra.scan.context.for_analysis import survey
from ensembra.scan.index.index import Index
from ensembra.scan.project import skills
from ensembra.scan.project.overview import summary
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section


def gather(run: Run, cancel: Cancel) -> Json:
    """`context` and each of `parts` name a stored list of sections. `weak` asks for search terms."""
    state, index = run.state, index_of(run)
    cancel.check()
    facts = {"files": [], "total": len(index.files), "examined": 0, "weak": False, "skills": []}
    if state.mode == "review":  # the diff decides what is worth reading: see `about_change`
        return {
            **facts,
            "context": run.journal.put(
                [Section(for_request.STRUCTURE, "\n".join(summary(index)), 85)]
            ),
        }
    terms = " ".join(search_terms(state) or ())
    return {
        **facts,
        **(_for_analysis if state.mode == "analysis" else _for_request)(run, index, terms),
    }


def index_of(run: Run) -> Index:
    return Index(run.project, run.state.settings["reports.folder"])


def _for_request(run: Run, index: Index, terms: str) -> Json:
    state = run.state
    request = f"{terms} {state.request.lstrip()}"  # on the first line, where words count most
    ranking = Ranking(index, request, state.options.get("paths", ()))
    budget = state.settings["scan.budget"] // (2 if state.mode == "consult" else 1)
    items, code = for_request.take(ranking, state.settings, budget)
    return {
        "files": ranking.paths[:FILES],
        "context": run.journal.put(items + code),
        "examined": len(code),
        "weak": bool(state.request) and for_request.is_weak(ranking, code),
        "skills": skills.fitting(index.root, request) if state.mode == "change" else [],
    }


def _for_analysis(run: Run, index: Index, terms: str) -> Json:
    state = run.state
    ranking = Ranking(index, state.request, state.options.get("paths", ()))
    most = max(1, state.settings["budget.survey_calls"] // max(1, len(state.preset["seats"])))
    by_risk = bool(state.preset.get("riskiest_first"))
    found = survey(ranking, state.request, terms, run.router.room(), most, by_risk)
    return {
        "files": list(dict.fromkeys(section.title for part in found.parts for section in part))[
            :FILES
        ],
        "context": run.journal.put(
            for_request.items(ranking, state.settings, state.settings["scan.budget"] // 2)
        ),
        "parts": [run.journal.put(part) for part in found.parts],
        "part_files": found.completed,
        "examined": sum(found.completed),
        "total": found.total,
        "weak": len(found.parts) > 1
        and not by_risk
        and not ranking.query.places
        and ranking.is_foreign(),
    }


def supplied(run: Run, wanted: list[str]) -> list[Section]:
    """The files and symbols that a seat said it lacked."""
    return on_demand.asked_for(index_of(run), wanted, run.state.settings["scan.budget"] // 2)


def definitions(run: Run, candidates: list[Json]) -> list[str | None]:
    """For each reuse candidate, `path:line` if the project really defines it."""
    index = index_of(run)
    found = (
        references.definitions(index, each["symbol"], each.get("path", "")) for each in candidates
    )
    return [places[0].place if places else None for places in found]


def callers(run: Run, names: list[str]) -> dict[str, list[str]]:
    """For each function name, the `path:line` of every use of it outside tests."""
    index = index_of(run)
    return {name: [use.place for use in references.uses(index, name)] for name in names}


def about_change(run: Run, changes: list[Change]) -> list[Section]:
    """What auditors need beside a diff, from changes that are redacted already."""
    settings = run.state.settings
    texts = [
        {
            "path": each.path,
            "text": "\n".join(each.new) + "\n",
            "added": each.added,
            "removed": each.removed_text,
            "deleted_after": [hunk.new.start for hunk in each.hunks if not hunk.new],
        }
        for each in changes
        if each.new or each.old
    ]
    return for_diff.sections(
        index_of(run), texts, settings["scan.budget"], bool(reuse.devices(settings))
    )
