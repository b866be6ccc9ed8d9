"""Follows a request through the best files: its keywords, the call graph, the flow of values, and the tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ensembra.languages import language_of
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.scan.code import references
from ensembra.scan.code.excerpts import glimpse, listed, span_of
from ensembra.scan.code.imports import file_name, module_name
from ensembra.scan.code.references import Definition
from ensembra.scan.context.best_code import matched
from ensembra.scan.index import exclusions
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, in_prose
from ensembra.scan.ranking.ranking import Ranking
from ensembra.text import counted

_SINKS = {
    "database": r"\b(?:execute\w*|cursor|commit|fetchall|[qQ]uery(?:Row)?|Exec|findOne|findMany|save)\(|\.objects\."
    r"|\b(?:db|prisma|knex|sqlx?|sqlite3)(?:\.|::)|\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM) ",
    "network": r"\b(?:requests|httpx|axios|https?|urllib|socket|reqwest|smtplib|grpc)(?:\.|::)"
    r"|\b(?:fetch|urlopen)\(|HttpClient",
    "auth": r"(?i)\bauth(?!ors?\b)|permission|password|\bjwt|csrf|login",
}
_CHANGING = r"(?:\[[^\]]{0,80}\]|\.\w+)? ?(?:[-+*/|&]=|\+\+|--)|(?:\[[^\]]{0,80}\]|\.\w+) ?=(?![=>])|\.(?:append|add|push"
_CHANGING += r"|pop|update|extend|insert|remove|clear|set\w*)\("


def focus(ranking: Ranking) -> list[Definition]:
    """The few definitions that the request is most about."""
    paths = [path for path in ranking.paths[:5] if ranking.index.files[path].outline]
    each = [
        matched(ranking, path)[: 1 if rank > 1 else 3 - rank] for rank, path in enumerate(paths)
    ]
    return [Definition(path, symbol) for path, symbols in zip(paths, each) for symbol in symbols]


def keywords(ranking: Ranking) -> Iterator[str]:
    index, spelled = ranking.index, ranking.query.shown
    sources = index.paths(exclusions.SOURCE)
    for letter in [letter for letter in ranking.values if letter in spelled][:10]:
        holders = (path for path in ranking.paths if letter in index.files[path].code)
        places = []
        for path in islice(holders, 3):
            file = index.files[path]
            places.append(
                f"{path}:{file.code.count(chr(10), 0, file.code.find(letter)) + 1}"
                if file.outline
                else path
            )
        spread = counted(sum([letter in index.files[path].code for path in sources]), "source file")
        yield f"{spelled[letter]}: in {spread}; {', '.join(places)}" if places else ""


def call_graph(ranking: Ranking, definitions: list[Definition]) -> Iterator[str]:
    index = ranking.index
    ranked = [path for path in ranking.paths if index.files[path].outline]
    for path, symbol in definitions:
        yield f"{symbol.name} is defined at {path}:{symbol.line}"
        if not symbol.name.startswith("__"):
            likely = index.mentioning(
                symbol.name, dict.fromkeys([path, *ranked, *index.paths(exclusions.SOURCE)])
            )
            found = [
                references.caller(index, use)
                for use in islice(references.uses(index, symbol.name, likely[:8]), 4)
            ]
            more = " and others" * (len(found) > 3)
            unused = references.NO_CALL * (len(likely) <= 8)
            yield f"  used at {', '.join(found[:3])}{more}" if found else unused
        yield _row("  calls", _callees(ranking, Definition(path, symbol)), 6)
    for path in ranked[:3]:
        yield _row(f"{path} imports", ranking.imports.of(path), 5)
        yield _row(f"{path} is imported by", ranking.imports.importers(path), 5)


def _row(label: str, items: list[str], most: int) -> str:
    return f"{label} {listed(items, most)}" if items else ""


def _body(ranking: Ranking, definition: Definition) -> list[tuple[int, str]]:
    lines = ranking.index.lines(definition.path)
    first = definition.symbol.line
    last = (
        span_of(definition.path, lines, definition.symbol)[1]
        if definition.symbol.kind != TYPE
        else first
    )
    body = [line.strip()[:300] for line in lines[first - 1 : min(first + 300, last)]]
    prose = in_prose(definition.path, body)
    code = [
        (at, line)
        for at, line in enumerate(body, 1)
        if not line.startswith(("#", "//", "* ", "/*"))
    ]
    return [(first + at - 1, line) for at, line in code if at not in prose]


def _callees(ranking: Ranking, definition: Definition) -> list[str]:
    """Those that the file itself, or one that it imports, defines."""
    if definition.symbol.kind != FUNCTION:
        return []
    called = re.findall(r"\b(\w+)\(", "\n".join(line for _, line in _body(ranking, definition)))
    paths = [*ranking.imports.of(definition.path)[:30], definition.path]
    places = {
        symbol.name: path
        for path in paths
        for symbol in ranking.index.symbols(path)
        if symbol.kind != VALUE and (path == definition.path or not symbol.indent)
    }
    names = [
        name for name in dict.fromkeys(called) if name in places and name != definition.symbol.name
    ]
    return [
        name if places[name] == definition.path else f"{name} ({places[name]})" for name in names
    ]


def data_flow(ranking: Ranking, definitions: list[Definition]) -> Iterator[str]:
    rows = [(each, number, line) for each in definitions for number, line in _body(ranking, each)]
    for sink, pattern in _SINKS.items():
        search = re.compile(pattern).search
        found = {each: (number, line) for each, number, line in reversed(rows) if search(line)}
        for each, (number, line) in list(found.items())[-2:]:
            yield f"{each.symbol.name} may reach {sink} at {each.path}:{number}: {glimpse(line, 80)}"
        yield "" if found or not rows else f"No sign of {sink} in these definitions."
    steps: dict[str, dict[str, dict[str, None]]] = {}
    changing = re.compile(_CHANGING).match
    for each, number, line in rows:
        for match in re.finditer(r"\b[a-z_]\w*\b(?!\()", line):
            before, after = line[: match.start()], line[match.end() :]
            in_header = number == each.symbol.line and before.rstrip().endswith(("(", ","))
            given = in_header or (
                not before and match[0] not in steps and after.startswith((",", ":", "="))
            )
            assigned = re.match(r"(?:: [^=]{1,60}| ):?=(?![=>])", after) or before.endswith(
                ("for ", "const ", "let ")
            )
            step = "created" if given or assigned else "changed" if changing(after) else "consumed"
            steps.setdefault(match[0], {}).setdefault(step, {})[f"{each.path}:{number}"] = None
    lexicon, values = ranking.index.lexicon, ranking.values
    followed = [
        name
        for name, seen in steps.items()
        if len(seen) > 1 and "created" in seen and lexicon.letter(name)
    ]
    worth = {
        name: sum(values.get(c, 0) for c in lexicon.code(name)) + ("changed" in steps[name])
        for name in followed
    }
    for name in sorted(filter(worth.get, worth), key=lambda name: -worth[name])[:5] or followed[:2]:
        order = [step for step in ("created", "changed", "consumed") if step in steps[name]]
        yield f"{name}: " + "; ".join(
            f"{step} at {listed(list(steps[name][step]), 2)}" for step in order
        )


def covering_tests(ranking: Ranking) -> dict[str, list[str]]:
    """For each of the best source files, the test files likeliest to cover it."""
    index, top, definitions = ranking.index, max(ranking.scores.values(), default=1), focus(ranking)
    tests = [
        (path, index.files[path]) for path in index.paths(exclusions.TEST) if language_of(path)
    ]
    # Where tests are named as such, the other files among them are fixtures.
    named = [(path, file) for path, file in tests if _is_named_as_test(path)]
    tests, found = named if 3 * len(named) > len(tests) else tests, {}
    for path in [path for path in ranking.paths[:5] if index.files[path].outline]:
        code = index.lexicon.code(file_name(path))
        own = set(code[1:] or code)  # its parts, without the whole name
        names = [
            each.symbol.name
            for each in definitions
            if each.path == path and each.symbol.name[:2] != "__"
        ]
        signs: dict[str, float] = {
            test: 1 for test, file in tests if own and own.issubset(file.named)
        }
        for name in [*names, module_name(path)]:
            holders = (
                index.mentioning(name, [test for test, _ in tests])
                if index.lexicon.letter(name)
                else []
            )
            for test in holders:  # a name that every test has says little
                signs[test] = signs.get(test, 0) + len(holders) ** -0.5
        folders = set(index.files[path].named)
        for test in signs:
            signs[test] += (
                0.3 * len(folders.intersection(index.files[test].named))
                + ranking.scores.get(test, 0) / top
            )
        found[path] = sorted(signs, key=signs.__getitem__, reverse=True)[:3]
    return found


def _is_named_as_test(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name != "conftest.py" and is_test(name)


def examples(covering: dict[str, list[str]]) -> list[str]:
    """Where to take one test from: the best two files' tests, and first those that are named after them."""
    pairs = [(path, test) for path, tests in list(covering.items())[:2] for test in tests]
    return [
        test
        for _, test in sorted(pairs, key=lambda p: file_name(p[0]) not in re.split(r"[/._-]", p[1]))
    ]
