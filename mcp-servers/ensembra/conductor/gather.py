"""Phase 0: builds the context that every seat reads, and looks up what seats name."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.run import Run
from ensembra.pipeline.brief import Section
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.steps import Json
from ensembra.scan import snapshot


def gather(run: Run, cancel: Cancel) -> Json:
    """`context` and each of `parts` name a stored list of sections. `weak` asks for search terms."""
    state = run.state
    texts = snapshot.sources(run.project.root)
    paths = snapshot.ranked(
        texts, " ".join([state.request, *state.options.get("paths", ()), *(search_terms(state) or ())])
    )
    sections = snapshot.excerpts(texts, paths, state.settings["scan.budget"])
    facts = {"files": paths[:10], "context": run.journal.put(sections), "weak": False, "total": len(texts)}
    return {**facts, "examined": len(sections)}


def supplied(run: Run, wanted: list[str]) -> list[Section]:
    """The files and symbols that a seat said it lacked."""
    texts = snapshot.sources(run.project.root)
    paths = [name if name in texts else (snapshot.definition(texts, name) or "").partition(":")[0] for name in wanted]
    return snapshot.excerpts(texts, list(filter(None, paths)), run.state.settings["scan.budget"])


def definitions(run: Run, candidates: list[Json]) -> list[str | None]:
    """For each reuse candidate, `path:line` if the project really defines it."""
    texts = snapshot.sources(run.project.root) if candidates else {}
    return [snapshot.definition(texts, candidate["symbol"]) for candidate in candidates]


def callers(run: Run, names: list[str]) -> dict[str, list[str]]:
    """For each function name, the `path:line` of every call of it outside tests."""
    texts = snapshot.sources(run.project.root) if names else {}
    lines = [(f"{p}:{n}", line) for p, text in texts.items() for n, line in enumerate(text.split("\n"), 1)]
    return {name: [at for at, line in lines if f"{name}(" in line and f"def {name}" not in line] for name in names}


def about_change(run: Run, changes: list[Json]) -> list[Section]:
    """What auditors need beside a diff. A change has a `path`, its new `text` and its `added` line numbers."""
    texts = {change["path"]: change["text"] for change in changes}
    return snapshot.excerpts(texts, list(texts), run.state.settings["scan.budget"])
