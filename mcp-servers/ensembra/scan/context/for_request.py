"""The context that every seat reads: ten items about the project and the request, then the code."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ensembra.pipeline.deliberation import reuse
from ensembra.redact import redact
from ensembra.scan.code.excerpts import clipped, listed
from ensembra.scan.context import best_code, tracing
from ensembra.scan.context.reusable import inventory
from ensembra.scan.index import exclusions
from ensembra.scan.project import commits as history
from ensembra.scan.project import manifests, overview
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section

STRUCTURE = "Project structure"
CONVENTIONS = "The project's documents and conventions"


def take(
    ranking: Ranking, settings: Mapping[str, Any], budget: int
) -> tuple[list[Section], list[Section]]:
    """The items and the code. Titles and texts together stay within `budget` characters."""
    covering = tracing.covering_tests(ranking) if settings["scan.tests"] else {}
    found = _items(ranking, settings, budget, covering)
    left = budget - sum(len(section.title) + len(section.text) for section in found)
    return found, best_code.code(ranking, tracing.examples(covering), left)


def is_weak(ranking: Ranking, code: list[Section]) -> bool:
    """Whether other words would be worth a model call."""
    index, query = ranking.index, ranking.query
    unseen = {path for path in index.paths(exclusions.SOURCE) if index.files[path].size} - {
        s.title for s in code
    }
    named = any(worth >= 1 for names in ranking.defines.values() for worth in names.values())
    in_source = any(index.files[path].outline for path in ranking.paths[:FILES])
    return (
        bool(unseen) and not query.places and not named and (ranking.is_foreign() or not in_source)
    )


def items(ranking: Ranking, settings: Mapping[str, Any], budget: int) -> list[Section]:
    return _items(
        ranking, settings, budget, tracing.covering_tests(ranking) if settings["scan.tests"] else {}
    )


def _items(
    ranking: Ranking, settings: Mapping[str, Any], budget: int, covering: dict[str, list[str]]
) -> list[Section]:
    index, best = ranking.index, ranking.paths[:FILES]
    sources = [path for path in best if index.files[path].outline]
    commits: list[history.Commit] = []
    asking = threading.Thread(
        target=lambda: commits.extend(history.commits(index.root, sources[:5] or best[:5]))
    )
    if settings["scan.history"]:
        asking.start()  # git works while the other items are built
    focus = tracing.focus(ranking)

    def item(
        title: str, rows: Iterable[str], percent: int, weight: int, on: bool = True
    ) -> list[Section]:
        text = clipped(rows, budget * percent // 100) if on else ""
        return [Section(title, redact(text) or "None was found.", weight)] * on

    rules = overview.conventions(index, best, budget * 12 // 100)
    shared = reuse.INVENTORY in reuse.devices(dict(settings))
    before = [
        *item(STRUCTURE, overview.summary(index), 5, 85),
        *item("The request's keywords in the code", _keywords(ranking), 7, 60),
        *item("Call graph (heuristic: matched by name)", tracing.call_graph(ranking, focus), 8, 70),
        *item(
            "Data flow (heuristic: within the matched definitions)",
            tracing.data_flow(ranking, focus),
            5,
            50,
        ),
        *item(
            "Tests that cover these files (heuristic: by their names and words)",
            *(_tests(ranking, covering), 3, 65, settings["scan.tests"]),
        ),
    ]
    after = [
        *item(
            "Dependencies",
            _dependencies(ranking, budget // 60),
            4,
            40,
            settings["scan.dependencies"],
        ),
        *item(
            "Configuration keys, without values",
            _keys(ranking, budget // 120),
            3,
            35,
            settings["scan.configuration"],
        ),
        *item(
            "Reusable symbols (heuristic: uses are counted by name)",
            inventory(ranking),
            7,
            88,
            shared,
        ),
        Section(CONVENTIONS, rules or "None was found.", 90),
    ]
    if settings["scan.history"]:
        asking.join()
    rows = (
        f"{c.id} {c.date} {c.subject} ({listed([p.rpartition('/')[2] for p in c.files], 3)})"
        for c in commits
    )
    return [
        *before,
        *item("Git history of these files", rows, 3, 30, settings["scan.history"]),
        *after,
    ]


def _keywords(ranking: Ranking) -> Iterator[str]:
    yield from (f"{path}: {ranking.reason(path)}" for path in ranking.paths[:FILES])
    pages = [path for path in ranking.paths if ranking.index.files[path].kind == exclusions.DOC][:4]
    close = [path for path in pages if ranking.scores[path] > 0.6 * ranking.scores[pages[0]]]
    yield f"Documents with these words: {', '.join(close)}" * bool(close)
    yield from tracing.keywords(ranking)


def _tests(ranking: Ranking, covering: dict[str, list[str]]) -> Iterator[str]:
    for path, tests in covering.items():
        inline = path.endswith(".rs") and "#[test]" in ranking.index.text(path)
        yield f"{path}: {', '.join(['its own tests'] * inline + tests) or 'no test was found'}"


def _joined(label: str, names: list[str], budget: int) -> str:
    shown = clipped(names, budget).count("\n") + 1
    return f"{label}: {listed(names, shown)}" if names else ""


def _by_relevance(ranking: Ranking, names: list[str]) -> list[str]:
    wanted = [
        ranking.query.spelled[letter].lower()
        for letter in ranking.values
        if letter in ranking.query.spelled
    ]
    return sorted(names, key=lambda name: not any(word in name.lower() for word in wanted[:12]))


def _dependencies(ranking: Ranking, each: int) -> Iterator[str]:
    yield from manifests.language_versions(ranking.index, ranking.paths[:FILES])
    for path, names in manifests.dependencies(ranking.index, ranking.paths[:FILES]).items():
        yield _joined(path, _by_relevance(ranking, names), each)


def _keys(ranking: Ranking, each: int) -> Iterator[str]:
    index = ranking.index
    for path in ranking.paths[:5]:
        yield _joined(path, _by_relevance(ranking, manifests.environment_keys(index, path)), each)
    declared = set(manifests.manifests(index))
    files = [
        path
        for path in index.paths(exclusions.CONFIG)
        if path not in declared
        and not exclusions.is_among_tests(path)
        and not path.startswith("docs/")
    ]
    files += [
        path
        for path in index.paths(exclusions.SOURCE)
        if path.endswith(("/settings.py", "/config.py")) and path.count("/") < 2
    ]
    for path in sorted(files, key=lambda path: (path not in ranking.paths[:30], path.count("/")))[
        :8
    ]:
        names = (
            manifests.environment_keys(index, path)
            if index.files[path].outline
            else manifests.keys(index, path)
        )
        yield _joined(path, _by_relevance(ranking, names), each)
