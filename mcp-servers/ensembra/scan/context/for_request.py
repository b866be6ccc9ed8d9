"""The context that every seat reads: ten items about the project and the request, then the code."""

from __future__ import annotations

import posixpath
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.languages import row_of
from ensembra.pipeline.deliberation import reuse
from ensembra.pipeline.risk import path_roles
from ensembra.redact import redact
from ensembra.scan.code.excerpts import clipped, listed
from ensembra.scan.context import best_code, reusable, short_code, tracing, weights
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests, overview
from ensembra.scan.project.commits import Commit, commits
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section
from ensembra.text import counted

STRUCTURE = "Project structure"
CONVENTIONS = "The project's documents and conventions"
NONE_FOUND = "None was found."

_LEADING_FILES = 5  # whose history and environment variables are listed
_MOST_KEYWORDS = 10
_PLACES_OF_A_KEYWORD = 3
_MOST_DOCUMENTS = 4
_CLOSE_DOCUMENT = 0.6  # the least share of the best document's score
_RELEVANT_WORDS = 12
_MOST_SETTINGS_FILES = 8
_WELL_RANKED = 30  # a settings file among this many best files is listed first


class _Item(NamedTuple):
    title: str
    weight: int
    percent: int  # of the budget, at most

    def room(self, budget: int) -> int:
        return budget * self.percent // 100

    def section(self, rows: Iterable[str], budget: int) -> Section:
        text = redact(clipped(rows, self.room(budget)))
        return Section(self.title, text or NONE_FOUND, self.weight)


_STRUCTURE = _Item(STRUCTURE, weights.STRUCTURE, percent=5)
_LIKELY_FILES = _Item("The likeliest files", weights.KEYWORDS, percent=20)
_KEYWORDS = _Item("The request's keywords in the code", weights.KEYWORDS, percent=7)
CALL_GRAPH = _Item("Call graph (heuristic: matched by name)", weights.CALL_GRAPH, percent=8)
DATA_FLOW = _Item(
    "Data flow (heuristic: within the matched definitions)", weights.DATA_FLOW, percent=5
)
TESTS = _Item(
    "Tests that cover these files (heuristic: by their names and words)",
    weights.COVERING_TESTS,
    percent=3,
)
HISTORY = _Item("Git history of these files", weights.HISTORY, percent=3)
DEPENDENCIES = _Item("Dependencies", weights.DEPENDENCIES, percent=4)
KEYS = _Item("Configuration keys, without values", weights.CONFIGURATION_KEYS, percent=3)
REUSABLE = _Item(
    "Reusable symbols (heuristic: uses are counted by name)", weights.REUSABLE_SYMBOLS, percent=7
)
_CONVENTIONS = _Item(CONVENTIONS, weights.CONVENTIONS, percent=12)


def items_and_code(
    ranking: Ranking, settings: Json, budget: int
) -> tuple[list[Section], list[Section]]:
    """Returns the items and the code. Titles and texts together stay within `budget` characters."""
    covering = _covering_tests(ranking, settings)
    found = _items(ranking, settings, budget, covering)
    return found, best_code.code(ranking, tracing.examples(covering), budget - size_of(found))


def map_and_code(ranking: Ranking, budget: int) -> list[Section]:
    """Returns the likeliest files and their best few definitions, for a seat that can open more."""
    rows = (f"{path}: {ranking.reason(path)}" for path in ranking.paths[:FILES])
    files = _LIKELY_FILES.section(rows, budget)
    return [files, *short_code.code(ranking, budget - size_of([files]))]


def items(ranking: Ranking, settings: Json, budget: int) -> list[Section]:
    """Returns the items alone."""
    return _items(ranking, settings, budget, _covering_tests(ranking, settings))


def size_of(sections: list[Section]) -> int:
    return sum(len(section.title) + len(section.text) for section in sections)


def is_weak(ranking: Ranking, code: list[Section]) -> bool:
    """Returns whether other words for the request would be worth a model call."""
    index = ranking.index
    shown = {section.title for section in code}
    sources = [path for path in index.paths(exclusions.SOURCE) if index.files[path].size]
    if shown.issuperset(sources) or ranking.query.places:
        return False
    if any(worth >= 1 for names in ranking.defines.values() for worth in names.values()):
        return False  # the request surely names a definition
    found_source = any(index.files[path].outline for path in ranking.paths[:FILES])
    return ranking.is_foreign() or not found_source


def _covering_tests(ranking: Ranking, settings: Json) -> dict[str, list[str]]:
    return tracing.covering_tests(ranking) if settings["scan.tests"] else {}


def _items(
    ranking: Ranking, settings: Json, budget: int, covering: dict[str, list[str]]
) -> list[Section]:
    index = ranking.index
    # Git works while the other items are built.
    wait_for_commits = _start_git_log(ranking) if settings["scan.history"] else None
    focus = tracing.focus(ranking)
    first = [
        _STRUCTURE.section(overview.summary(index), budget),
        _KEYWORDS.section(_keyword_rows(ranking), budget),
        CALL_GRAPH.section(tracing.call_graph(ranking, focus), budget),
        DATA_FLOW.section(tracing.data_flow(ranking, focus), budget),
    ]
    if settings["scan.tests"]:
        first.append(TESTS.section(_test_rows(index, covering), budget))

    last = []
    if settings["scan.dependencies"]:
        last.append(DEPENDENCIES.section(_dependency_rows(ranking, budget // 60), budget))
    if settings["scan.configuration"]:
        last.append(KEYS.section(_key_rows(ranking, budget // 120), budget))
    if reuse.INVENTORY in reuse.devices(settings):
        last.append(REUSABLE.section(reusable.inventory(ranking), budget))
    rules = overview.conventions(index, ranking.paths[:FILES], _CONVENTIONS.room(budget))
    last.append(Section(_CONVENTIONS.title, rules or NONE_FOUND, _CONVENTIONS.weight))

    if wait_for_commits:
        first.append(HISTORY.section(map(_commit_row, wait_for_commits()), budget))
    return first + last


def _start_git_log(ranking: Ranking) -> Callable[[], list[Commit]]:
    """Asks git for the commits of the best files, and returns a function that waits for them."""
    index = ranking.index
    best = ranking.paths[:FILES]
    paths = [path for path in best if index.files[path].outline] or best
    found: list[Commit] = []
    asking = threading.Thread(
        target=lambda: found.extend(commits(index.root, paths[:_LEADING_FILES]))
    )
    asking.start()

    def wait() -> list[Commit]:
        asking.join()
        return found

    return wait


def _commit_row(commit: Commit) -> str:
    names = [posixpath.basename(path) for path in commit.files]
    return f"{commit.id} {commit.date} {commit.subject} ({listed(names, 3)})"


def _keyword_rows(ranking: Ranking) -> Iterator[str]:
    """Yields why each of the best files was chosen, and then where each keyword stands."""
    index = ranking.index
    for path in ranking.paths[:FILES]:
        yield f"{path}: {ranking.reason(path)}"

    documents = [path for path in ranking.paths if index.files[path].kind == exclusions.DOC]
    close = [
        path
        for path in documents[:_MOST_DOCUMENTS]
        if ranking.scores[path] > _CLOSE_DOCUMENT * ranking.scores[documents[0]]
    ]
    if close:
        yield f"Documents with these words: {', '.join(close)}"

    spelled = ranking.query.shown
    sources = index.paths(exclusions.SOURCE)
    characters = [character for character in ranking.values if character in spelled]
    for character in characters[:_MOST_KEYWORDS]:
        holders = (path for path in ranking.paths if character in index.files[path].encoded)
        places = [
            _place_of(index, path, character) for path in islice(holders, _PLACES_OF_A_KEYWORD)
        ]
        if places:
            spread = sum([character in index.files[path].encoded for path in sources])
            yield f"{spelled[character]}: in {counted(spread, 'source file')}; {', '.join(places)}"


def _place_of(index: Index, path: str, character: str) -> str:
    """Returns where a word first stands. The index knows the line only in source."""
    file = index.files[path]
    if not file.outline:
        return path
    line = file.encoded.count("\n", 0, file.encoded.find(character)) + 1
    return f"{path}:{line}"


def _test_rows(index: Index, covering: dict[str, list[str]]) -> Iterator[str]:
    for path, tests in covering.items():
        mark = row_of(path).tests.inline_mark
        if mark and mark in index.text(path):
            tests = ["its own tests", *tests]
        yield f"{path}: {', '.join(tests) or 'no test was found'}"


def _dependency_rows(ranking: Ranking, room_for_each: int) -> Iterator[str]:
    best = ranking.paths[:FILES]
    yield from manifests.language_versions(ranking.index, best)
    for path, names in manifests.dependencies(ranking.index, best).items():
        yield _names_row(ranking, path, names, room_for_each)


def _key_rows(ranking: Ranking, room_for_each: int) -> Iterator[str]:
    index = ranking.index
    for path in ranking.paths[:_LEADING_FILES]:
        yield _names_row(ranking, path, manifests.environment_keys(index, path), room_for_each)
    for path in _settings_files(ranking):
        if index.files[path].outline:
            names = manifests.environment_keys(index, path)
        else:
            names = manifests.keys(index, path)
        yield _names_row(ranking, path, names, room_for_each)


def _settings_files(ranking: Ranking) -> list[str]:
    """Returns the files that configure the product: well ranked ones first, then the outermost."""
    index = ranking.index
    manifest_paths = set(manifests.manifests(index))
    paths = [
        path
        for path in index.paths(exclusions.CONFIG)
        if path not in manifest_paths
        and not path_roles.is_among_tests(path)
        and not path.startswith("docs/")
    ]
    paths += [
        path
        for path in index.paths(exclusions.SOURCE)
        if path.endswith(("/settings.py", "/config.py")) and path.count("/") < 2
    ]
    well_ranked = ranking.paths[:_WELL_RANKED]
    paths.sort(key=lambda path: (path not in well_ranked, path.count("/")))
    return paths[:_MOST_SETTINGS_FILES]


def _names_row(ranking: Ranking, path: str, names: list[str], room: int) -> str:
    """Returns as many of a file's names as fit, those with a word of the request first."""
    if not names:
        return ""
    spelled = ranking.query.spelled
    words = [spelled[character].lower() for character in ranking.values if character in spelled]
    wanted = words[:_RELEVANT_WORDS]
    ordered = sorted(names, key=lambda name: not any(word in name.lower() for word in wanted))
    fitting = clipped(ordered, room).count("\n") + 1
    return f"{path}: {listed(ordered, fitting)}"
