"""Follows a request through the best files: the call graph, the flow of values, and the tests."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from ensembra.languages import language_of, row_of
from ensembra.languages.row import BLOCK_COMMENT_LINES
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.scan.code import references
from ensembra.scan.code.excerpts import glimpse, listed, span_of
from ensembra.scan.code.imports import file_name, module_name
from ensembra.scan.code.references import Definition
from ensembra.scan.context.best_code import matched
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, in_prose
from ensembra.scan.ranking.ranking import Ranking

_SINKS = {
    "database": r"\b(?:execute\w*|cursor|commit|fetchall|[qQ]uery(?:Row)?|Exec|findOne|findMany"
    r"|save)\(|\.objects\.|\b(?:db|prisma|knex|sqlx?|sqlite3)(?:\.|::)"
    r"|\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM) ",
    "network": r"\b(?:requests|httpx|axios|https?|urllib|socket|reqwest|smtplib|grpc)(?:\.|::)"
    r"|\b(?:fetch|urlopen)\(|HttpClient",
    "auth": r"(?i)\bauth(?!ors?\b)|permission|password|\bjwt|csrf|login",
}
# What follows a name when its value is changed: `+= 1`, `[key] = ` or `.append(`.
_CHANGING = (
    r"(?:\[[^\]]{0,80}\]|\.\w+)? ?(?:[-+*/|&]=|\+\+|--)|(?:\[[^\]]{0,80}\]|\.\w+) ?=(?![=>])"
    r"|\.(?:append|add|push|pop|update|extend|insert|remove|clear|set\w*)\("
)
_ASSIGNING = r"(?:: [^=]{1,60}| ):?=(?![=>])"

_FOCUS_BY_RANK = (3, 2, 1, 1, 1)  # how many definitions each of the best source files gives
_LONGEST_BODY = 300  # lines
_LONGEST_LINE = 300
_SEARCHED_FOR_USES = 8  # files
_SEARCHED_FOR_CALLEES = 30  # imported files
_MOST_USES = 3
_FILES_WITH_IMPORTS = 3
_MOST_AT_A_SINK = 2
_MOST_VALUES = 5
_MOST_UNRELATED_VALUES = 2
_MOST_TESTS = 3  # for one file
_PER_SHARED_PATH_WORD = 0.3
_FILES_WITH_EXAMPLES = 2

_Step = Literal["created", "changed", "consumed"]
_STEPS: tuple[_Step, ...] = ("created", "changed", "consumed")
_Places = dict[_Step, list[str]]


class _Line(NamedTuple):
    definition: Definition
    number: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.definition.path}:{self.number}"


def focus(ranking: Ranking) -> list[Definition]:
    """Returns the few definitions that the request is most about."""
    return [
        Definition(path, symbol)
        for path, most in zip(_best_sources(ranking), _FOCUS_BY_RANK)
        for symbol in matched(ranking, path)[:most]
    ]


def _best_sources(ranking: Ranking) -> list[str]:
    best = ranking.paths[: len(_FOCUS_BY_RANK)]
    return [path for path in best if ranking.index.files[path].outline]


def _body(index: Index, definition: Definition) -> list[_Line]:
    """Returns a definition's lines without comments and prose. Of a type, only its heading."""
    path, symbol = definition
    lines = index.lines(path)
    first = symbol.line
    last = first if symbol.kind == TYPE else span_of(path, lines, symbol)[1]
    last = min(last, first + _LONGEST_BODY)
    body = [line.strip()[:_LONGEST_LINE] for line in lines[first - 1 : last]]
    prose = in_prose(path, body)
    comment_starts = (*row_of(path).line_comments, *BLOCK_COMMENT_LINES)
    return [
        _Line(definition, first + at - 1, text)
        for at, text in enumerate(body, 1)
        if at not in prose and not text.startswith(comment_starts)
    ]


def call_graph(ranking: Ranking, definitions: list[Definition]) -> Iterator[str]:
    """Yields the callers and callees of each definition, and then the best files' imports."""
    index = ranking.index
    ranked = [path for path in ranking.paths if index.files[path].outline]
    for definition in definitions:
        yield f"{definition.symbol.name} is defined at {definition.place}"
        if not definition.symbol.name.startswith("__"):
            yield _uses_row(index, definition, ranked)
        yield _row("  calls", _callees(ranking, definition), 6)
    for path in ranked[:_FILES_WITH_IMPORTS]:
        yield _row(f"{path} imports", ranking.imports.of(path), 5)
        yield _row(f"{path} is imported by", ranking.imports.importers(path), 5)


def _row(label: str, items: list[str], most: int) -> str:
    return f"{label} {listed(items, most)}" if items else ""


def _uses_row(index: Index, definition: Definition, ranked: list[str]) -> str:
    name = definition.symbol.name
    best_first = dict.fromkeys([definition.path, *ranked, *index.paths(exclusions.SOURCE)])
    holders = index.mentioning(name, best_first)
    uses = list(islice(references.uses(index, name, holders[:_SEARCHED_FOR_USES]), _MOST_USES + 1))
    if not uses:
        # That there is no call can be said only if every file with the name was searched.
        return references.NO_CALL if len(holders) <= _SEARCHED_FOR_USES else ""
    row = "  used at " + ", ".join(references.caller(index, use) for use in uses[:_MOST_USES])
    return f"{row} and others" if len(uses) > _MOST_USES else row


def _callees(ranking: Ranking, definition: Definition) -> list[str]:
    """Returns what a function calls, of what its own file or an imported one defines."""
    if definition.symbol.kind != FUNCTION:
        return []
    index = ranking.index
    homes = {}
    for path in [*ranking.imports.of(definition.path)[:_SEARCHED_FOR_CALLEES], definition.path]:
        for symbol in index.symbols(path):
            if symbol.kind != VALUE and (path == definition.path or not symbol.indent):
                homes[symbol.name] = path
    called = re.findall(r"\b(\w+)\(", "\n".join(line.text for line in _body(index, definition)))
    return [
        name if homes[name] == definition.path else f"{name} ({homes[name]})"
        for name in dict.fromkeys(called)
        if name in homes and name != definition.symbol.name
    ]


def data_flow(ranking: Ranking, definitions: list[Definition]) -> Iterator[str]:
    """Yields the sinks that the definitions may reach, and what happens to their main values."""
    lines = [line for each in definitions for line in _body(ranking.index, each)]
    if not lines:
        return
    for sink in _SINKS:
        yield from _sink_rows(sink, lines)
    steps = _steps_by_name(lines)
    for name in _values_worth_following(ranking, steps):
        places = steps[name]
        told = [f"{step} at {listed(places[step], 2)}" for step in _STEPS if step in places]
        yield f"{name}: {'; '.join(told)}"


def _sink_rows(sink: str, lines: list[_Line]) -> list[str]:
    search = re.compile(_SINKS[sink]).search
    first_lines: dict[Definition, _Line] = {}
    for line in lines:
        if search(line.text):
            first_lines.setdefault(line.definition, line)
    if not first_lines:
        return [f"No sign of {sink} in these definitions."]
    return [
        f"{line.definition.symbol.name} may reach {sink} at {line.place}: {glimpse(line.text, 80)}"
        for line in reversed(list(first_lines.values())[:_MOST_AT_A_SINK])
    ]


def _steps_by_name(lines: list[_Line]) -> dict[str, _Places]:
    """Returns, for each variable, the places where it is created, changed and consumed."""
    steps: dict[str, _Places] = {}
    for line in lines:
        for mention in re.finditer(r"\b[a-z_]\w*\b(?!\()", line.text):
            name = mention[0]
            step = _step_at(line, mention, is_first=name not in steps)
            places = steps.setdefault(name, {}).setdefault(step, [])
            if line.place not in places:
                places.append(line.place)
    return steps


def _step_at(line: _Line, mention: re.Match[str], is_first: bool) -> _Step:
    before = line.text[: mention.start()]
    after = line.text[mention.end() :]
    if line.number == line.definition.symbol.line and before.rstrip().endswith(("(", ",")):
        return "created"  # a parameter
    if is_first and not before and after.startswith((",", ":", "=")):
        return "created"  # a parameter on a line of its own
    if re.match(_ASSIGNING, after) or before.endswith(("for ", "const ", "let ")):
        return "created"
    return "changed" if re.match(_CHANGING, after) else "consumed"


def _values_worth_following(ranking: Ranking, steps: dict[str, _Places]) -> list[str]:
    """Returns those that are changed or have the request's words, or else the first few."""
    lexicon = ranking.index.lexicon
    worth = {}
    for name, places in steps.items():
        if len(places) > 1 and "created" in places and lexicon.character_of(name):
            worth[name] = sum(
                ranking.values.get(character, 0) for character in lexicon.encode(name)
            )
            if "changed" in places:
                worth[name] += 1
    best = sorted((name for name in worth if worth[name]), key=lambda name: -worth[name])
    return best[:_MOST_VALUES] or list(worth)[:_MOST_UNRELATED_VALUES]


def covering_tests(ranking: Ranking) -> dict[str, list[str]]:
    """Returns, for each of the best source files, the test files likeliest to cover it."""
    tests = test_files(ranking.index)
    definitions = [each for each in focus(ranking) if not each.symbol.name.startswith("__")]
    found = {}
    for path in _best_sources(ranking):
        names = [each.symbol.name for each in definitions if each.path == path]
        scores = _coverage_scores(ranking, path, [*names, module_name(path)], tests)
        found[path] = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_TESTS]
    return found


def test_files(index: Index) -> list[str]:
    tests = [path for path in index.paths(exclusions.TEST) if language_of(path)]
    named = [path for path in tests if _is_named_as_test(posixpath.basename(path))]
    # Where tests are named as such, the other files among them are fixtures.
    return named if 3 * len(named) > len(tests) else tests


def _is_named_as_test(name: str) -> bool:
    return name != "conftest.py" and is_test(name)


def _coverage_scores(
    ranking: Ranking, path: str, names: list[str], tests: list[str]
) -> dict[str, float]:
    """Returns a score for each test that is named after the file or has one of its names."""
    index = ranking.index
    characters = index.lexicon.encode(file_name(path))
    name_parts = set(characters[1:] or characters)  # without the whole name
    scores = {
        test: 1.0
        for test in tests
        if name_parts and name_parts.issubset(index.files[test].encoded_path)
    }
    for name in filter(index.lexicon.character_of, names):
        holders = index.mentioning(name, tests)
        for test in holders:  # a name that every test has says little
            scores[test] = scores.get(test, 0) + len(holders) ** -0.5
    path_words = set(index.files[path].encoded_path)
    top = max(ranking.scores.values(), default=1)
    for test in scores:
        shared_words = len(path_words.intersection(index.files[test].encoded_path))
        scores[test] += _PER_SHARED_PATH_WORD * shared_words + ranking.scores.get(test, 0) / top
    return scores


def examples(covering: dict[str, list[str]]) -> list[str]:
    """Returns the tests to take an example from, first those that are named after their file."""
    named_after = []
    others = []
    for path, tests in islice(covering.items(), _FILES_WITH_EXAMPLES):
        for test in tests:
            if file_name(path) in re.split(r"[/._-]", test):
                named_after.append(test)
            else:
                others.append(test)
    return named_after + others
