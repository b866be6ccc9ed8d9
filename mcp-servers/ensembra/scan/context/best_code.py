"""Chooses which code the snapshot shows: much of the best few files, and the best definition of the others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from ensembra.scan.code import excerpts
from ensembra.scan.code.excerpts import Span
from ensembra.scan.code.imports import file_name
from ensembra.scan.code.line_budget import Piece, Selection, Source
from ensembra.scan.context.related import Related
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, Symbol
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section

_BEST, _LEAST, _EXAMPLE = 94, 10, 55  # weights
_LEADING, _CLOSE = 3, 0.6  # how many files lead, if they have this share of the best score
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct", "new", "init")
_TEST_START = re.compile(
    r"(\s*)(?:(?:async )?(?:def|fn|func|(?:public )?(?:void|function)) [tT]est|(?:it|test)[ (.])"
)
_LONGEST_TEST = 30  # lines


def whole_cost(index: Index, path: str) -> int:
    """About what quoting a whole file takes, without reading it."""
    file = index.files[path]
    return (
        file.size
        + 6 * (file.code.count("\n") if file.outline else file.size // 25)
        + len(path)
        + 30
    )


def code(ranking: Ranking, tests: list[str], budget: int) -> list[Section]:
    """Best first. One test is taken from the first of `tests` that has a short one."""
    index, selection = ranking.index, Selection(budget)
    related = Related(index, ranking.imports)
    ranked = [
        related.source(path) for path in ranking.paths[: 2 * FILES] if _may_quote(ranking, path)
    ][:FILES]
    examples = (piece for path in tests for piece in _example(ranking, related.source(path)))
    own = [
        path for path in index.paths(exclusions.SOURCE, exclusions.OTHER) if index.files[path].size
    ]
    if len(own) * 30 <= budget and sum(whole_cost(index, path) for path in own) <= budget:
        selection.take(
            (source.exactly((1, len(source.lines))) for source in map(related.source, own)), budget
        )
        for number, source in enumerate(ranked):
            share = selection.left // (len(ranked) - number)
            selection.take(
                [source.exactly((1, len(source.lines))), *_preferred(ranking, source, share)], share
            )
        selection.take(islice(examples, 1), selection.left)
    elif ranked:
        _take_best(ranking, related, ranked, selection, examples)
    texts, order = selection.texts(), {source.path: rank for rank, source in enumerate(ranked)}
    paths = sorted(texts, key=lambda path: (order.get(path, FILES), -ranking.scores.get(path, 0)))
    return [
        Section(path, texts[path], max(_EXAMPLE if path in tests else _LEAST, _BEST - 7 * rank))
        for rank, path in enumerate(paths)
    ]


def _take_best(
    ranking: Ranking,
    related: Related,
    ranked: list[Source],
    selection: Selection,
    examples: Iterator[Piece],
) -> None:
    budget, top = selection.left, ranking.scores[ranked[0].path]
    leading = [
        source for source in ranked[:_LEADING] if ranking.scores[source.path] >= _CLOSE * top
    ]
    for source in ranked:  # first, so that no file is left out for another's tenth function
        share = max(1_000, budget // 10) if source in leading else budget // 32
        first = (piece for piece in _preferred(ranking, source, share) if piece.cost < share)
        selection.take(islice(first, 1), selection.left)
    selection.take(islice(examples, 1), budget // 16)
    for source in leading:
        if ranking.index.files[source.path].size < budget:
            selection.take([source.whole()], min(budget // 2, selection.left * 3 // 4))
    for source in leading:
        selection.take(_preferred(ranking, source, selection.left // 3), selection.left * 2 // 5)
    matching = [
        source.definition(symbol)
        for source in leading
        for symbol in matched(ranking, source.path)[:3]
    ]
    shown = [
        piece for piece in matching if selection.shown(piece.source.path).issuperset(piece.numbers)
    ]
    called = (
        related.piece(d) for piece in shown for d in related.used_in(piece) if d.symbol.kind != TYPE
    )
    selection.take(called, selection.left * 2 // 5)
    for source in leading:
        selection.take(_signatures(ranking, source), selection.left // 2)
    for source in ranked:
        if ranking.scores[source.path] >= _CLOSE * top:
            selection.take(
                _preferred(ranking, source, selection.left // 2), selection.left * 2 // 3
            )


def _may_quote(ranking: Ranking, path: str) -> bool:
    """A configuration file's values are shown only to a request that names the file, as "docker compose" does."""
    file, query = ranking.index.files[path], ranking.query
    parts = set(ranking.index.lexicon.code(file_name(path).replace("-", " ")))
    named = any(place.path == path for place in query.places) or (
        len(parts) > 1 and parts <= query.weights.keys()
    )
    return file.size > 0 and (file.kind != exclusions.CONFIG or named)


def matched(ranking: Ranking, path: str) -> list[Symbol]:
    """The definitions that the request is about: those that it surely names, then those with its words."""
    names = ranking.defines.get(path, {})
    passages = ranking.passages(path)[:12]
    found = [passage.symbol for passage in passages if passage.score > 0.4 * passages[0].score]
    named = [symbol for symbol in ranking.index.symbols(path) if names.get(symbol.name, 0) > 0.5]
    return list(dict.fromkeys([*sorted(named, key=lambda symbol: symbol not in found)[:3], *found]))


def _preferred(ranking: Ranking, source: Source, room: int) -> Iterator[Piece]:
    """The functions that the request points into, then the definitions that match, each within `room`."""
    for place in sorted(ranking.query.places, key=lambda place: -place.weight):
        if place.path == source.path and place.line:
            whole = [
                source.exactly(source.span(s))
                for s in source.holders(place.line)
                if s.kind == FUNCTION
            ][:1]
            near = source.exactly(excerpts.around(source.lines, place.line, min(12, room // 200)))
            yield whole[0] if whole and whole[0].cost < room else near
    chosen = matched(ranking, source.path)
    for symbol in chosen:
        piece = source.definition(symbol)
        yield piece if piece.cost < room else _shortened(ranking, piece, symbol, room)
        if symbol == chosen[0]:  # it says what the fields that a method reads can hold
            yield from (
                each
                for each in map(source.definition, _constructors(source, symbol))
                if each.cost < room
            )
    if not chosen:
        reach = min(6, room // 250)
        spans = [
            excerpts.around(source.lines, n, reach)
            for n in _telling(ranking, source, (1, len(source.lines)))[:6]
        ]
        yield from map(
            source.exactly,
            spans or excerpts.fitting(source.lines, [(1, len(source.lines))], room - 1),
        )


def _shortened(ranking: Ranking, piece: Piece, symbol: Symbol, room: int) -> Piece:
    """Its heading, and the lines around those that have the request's words."""
    source, inside = piece.source, set(piece.numbers)
    kept = Piece(
        source, [number for number in piece.numbers if number <= symbol.line][:1] + [symbol.line]
    )
    telling = [
        number for number in _telling(ranking, source, source.span(symbol)) if number in inside
    ]
    for number in [*telling[:8], *piece.numbers[::7]]:
        longer = Piece(source, [*kept.numbers, *inside.intersection(range(number - 3, number + 4))])
        if longer.cost >= room:
            break
        kept = longer
    return kept


def _constructors(source: Source, symbol: Symbol) -> list[Symbol]:
    """Of the class that a symbol is, or is in."""
    heading = [symbol.line] if symbol.kind == TYPE else source.owner(symbol)
    owner = next(
        (each for each in source.symbols if each.kind == TYPE and each.line in heading), None
    )
    if not owner:
        return []
    members = takewhile(
        lambda s: s.indent > owner.indent, (s for s in source.symbols if s.line > owner.line)
    )
    return [
        each
        for each in members
        if each.kind == FUNCTION and each.name in (*_CONSTRUCTORS, owner.name)
    ][:1]


def _signatures(ranking: Ranking, source: Source) -> Iterator[Piece]:
    """The first line of each function and type. In case not all fit: those that match, then the public ones."""
    scores = {passage.symbol: passage.score for passage in ranking.passages(source.path)}
    members = [symbol for symbol in source.symbols if symbol.kind != VALUE]
    for symbol in sorted(
        members, key=lambda symbol: (-scores.get(symbol, 0), symbol.name[0] == "_")
    ):
        yield Piece(source, [*source.owner(symbol), symbol.line])


def _example(ranking: Ranking, source: Source) -> list[Piece]:
    """The short test with the most telling line, to show how this project writes one."""
    starts = [(number, _TEST_START.match(line)) for number, line in enumerate(source.lines, 1)]
    tests = [Symbol("", FUNCTION, number, len(match[1])) for number, match in starts if match]
    tests = tests or [symbol for symbol in source.symbols if symbol.kind == FUNCTION]
    telling = _telling(ranking, source, (1, len(source.lines)))[:10]
    holding = [
        test for number in telling for test in [each for each in tests if each.line <= number][-1:]
    ]
    pieces = (source.folded(source.span(test)) for test in holding + tests)
    return list(islice((piece for piece in pieces if 1 < len(piece.numbers) <= _LONGEST_TEST), 1))


def _telling(ranking: Ranking, source: Source, span: Span) -> list[int]:
    """The numbers of the lines that have the request's words, best first."""
    spelled, lowered = (
        ranking.query.spelled,
        [line.lower() for line in source.lines[span[0] - 1 : span[1]]],
    )
    wanted = {
        spelled[c].lower(): value for c, value in list(ranking.values.items())[:12] if c in spelled
    }
    worth: dict[int, float] = {}
    for word, value in wanted.items():
        for number in [number for number, line in enumerate(lowered, span[0]) if word in line]:
            worth[number] = worth.get(number, 0) + value
    return sorted(worth, key=lambda number: -worth[number])
