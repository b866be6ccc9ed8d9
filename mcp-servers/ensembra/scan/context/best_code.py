"""Chooses the code for a request: much of the best few files, and the best part of the others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ensembra.languages import pooled
from ensembra.languages.patterns import DESCRIBED_TEST_START
from ensembra.scan.code import excerpts
from ensembra.scan.code.excerpts import Span
from ensembra.scan.code.imports import file_name
from ensembra.scan.code.line_budget import Piece, Selection, Source
from ensembra.scan.code.related import Related
from ensembra.scan.context import weights
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, Symbol
from ensembra.scan.ranking.ranking import FILES, Ranking
from ensembra.sections import Section

_INITIALIZERS = pooled(lambda language: language.initializers)
_TEST_KEYWORD = "|".join(pooled(lambda language: language.tests.keywords))
_TEST_START = re.compile(rf"(\s*)(?:(?:async )?(?:{_TEST_KEYWORD}) [tT]est|{DESCRIBED_TEST_START})")
_LONGEST_TEST = 30  # lines

# In characters.
_PER_FILE = 30  # a section's heading and fence, beside its path
_PER_LINE = 6  # its number
_USUAL_LINE = 25
_LEAST_FOR_A_LEADING_FILE = 1_000

_CLOSE_FILE = 0.6  # the least share of the best file's score
_MOST_LEADING = 3  # of the close files
_CLOSE_PASSAGE = 0.4  # the least share of the best passage's score
_MOST_PASSAGES = 12
_SURELY_NAMED = 0.5  # the least worth of a name in the request
_MOST_NAMED = 3
_DEFINITIONS_FOLLOWED = 3  # to what they call, in each leading file
_TELLING_WORDS = 12
_MOST_TELLING_LINES = 6  # in a file with no matching definition
_TELLING_IN_A_DEFINITION = 8
_TELLING_IN_A_TEST_FILE = 10
_NEAR_A_LINE = 3  # lines on each side, in a definition that is shortened


def whole_cost(index: Index, path: str) -> int:
    """Returns about what quoting a whole file takes, without reading it."""
    file = index.files[path]
    lines = file.encoded.count("\n") if file.outline else file.size // _USUAL_LINE
    return file.size + _PER_LINE * lines + len(path) + _PER_FILE


def product_files(index: Index) -> list[str]:
    """Returns the files that are not empty, and are no test, document or configuration."""
    paths = index.paths(exclusions.SOURCE, exclusions.OTHER)
    return [path for path in paths if index.files[path].size]


def quotable(ranking: Ranking) -> list[str]:
    """Returns the best of the files whose text may be shown."""
    return [path for path in ranking.paths[: 2 * FILES] if _may_quote(ranking, path)][:FILES]


def code(ranking: Ranking, tests: list[str], budget: int) -> list[Section]:
    """Returns a section for each file, best first, and one short test from among `tests`."""
    index = ranking.index
    related = Related(index, ranking.imports)
    ranked = [related.source(path) for path in quotable(ranking)]
    examples = (piece for path in tests for piece in _short_tests(ranking, related.source(path)))
    example = islice(examples, 1)
    product = product_files(index)

    selection = Selection(budget)
    if all_fit(index, product, budget):
        selection.take((_every_line(related.source(path)) for path in product), budget)
        _share_out(ranking, ranked, selection)
        selection.take(example, selection.left)
    elif ranked:
        _take_best(ranking, related, ranked, selection, example)
    return sections(ranking, selection, tests)


def sections(ranking: Ranking, selection: Selection, tests: list[str]) -> list[Section]:
    """Returns what has been taken, with the best file first and heaviest."""
    texts = selection.texts()
    ranks = {path: rank for rank, path in enumerate(quotable(ranking))}
    paths = sorted(texts, key=lambda path: (ranks.get(path, FILES), -ranking.scores.get(path, 0)))
    return [
        Section(path, texts[path], _weight(rank, path in tests)) for rank, path in enumerate(paths)
    ]


def _weight(rank: int, is_test: bool) -> int:
    least = weights.EXAMPLE_TEST if is_test else weights.LEAST_FILE
    return max(least, weights.BEST_FILE - weights.PER_RANK * rank)


def all_fit(index: Index, paths: list[str], budget: int) -> bool:
    if len(paths) * _PER_FILE > budget:  # saves going through a large project
        return False
    return sum(whole_cost(index, path) for path in paths) <= budget


def _every_line(source: Source) -> Piece:
    return source.exactly((1, len(source.lines)))


def _share_out(ranking: Ranking, ranked: list[Source], selection: Selection) -> None:
    """Gives each ranked file an equal share of what is left."""
    for number, source in enumerate(ranked):
        share = selection.left // (len(ranked) - number)
        selection.take([_every_line(source), *_preferred(ranking, source, share)], share)


def _take_best(
    ranking: Ranking,
    related: Related,
    ranked: list[Source],
    selection: Selection,
    example: Iterator[Piece],
) -> None:
    """Fills the selection in rounds, each of which may spend a share of what is left."""
    budget = selection.left
    least_score = _CLOSE_FILE * ranking.scores[ranked[0].path]
    close = [source for source in ranked if ranking.scores[source.path] >= least_score]
    leading = [source for source in ranked[:_MOST_LEADING] if source in close]

    for source in ranked:  # first, so that no file is left out for another's tenth function
        share = max(_LEAST_FOR_A_LEADING_FILE, budget // 10) if source in leading else budget // 32
        fitting = (piece for piece in _preferred(ranking, source, share) if piece.cost < share)
        selection.take(islice(fitting, 1), selection.left)
    selection.take(example, budget // 16)
    for source in leading:
        if ranking.index.files[source.path].size < budget:
            selection.take([source.whole()], min(budget // 2, selection.left * 3 // 4))
    for source in leading:
        selection.take(_preferred(ranking, source, selection.left // 3), selection.left * 2 // 5)
    shown = _shown_definitions(ranking, leading, selection)
    selection.take(_called_by(related, shown), selection.left * 2 // 5)
    for source in leading:
        selection.take(_headings(ranking, source), selection.left // 2)
    for source in close:
        selection.take(_preferred(ranking, source, selection.left // 2), selection.left * 2 // 3)


def _shown_definitions(
    ranking: Ranking, sources: list[Source], selection: Selection
) -> list[Piece]:
    """Returns those of the best matching definitions that have been taken whole."""
    shown = []
    for source in sources:
        for symbol in matched(ranking, source.path)[:_DEFINITIONS_FOLLOWED]:
            piece = source.definition(symbol)
            if selection.shown(source.path).issuperset(piece.numbers):
                shown.append(piece)
    return shown


def _called_by(related: Related, pieces: list[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        for definition in related.used_in(piece):
            if definition.symbol.kind != TYPE:
                yield related.piece(definition)


def _may_quote(ranking: Ranking, path: str) -> bool:
    """Returns whether to quote a file. Configuration shows its values only if it is asked for."""
    file = ranking.index.files[path]
    if not file.size:
        return False
    if file.kind != exclusions.CONFIG:
        return True
    if any(place.path == path for place in ranking.query.places):
        return True
    # A request may name it in words, as "docker compose" does.
    name_parts = set(ranking.index.lexicon.encode(file_name(path).replace("-", " ")))
    return len(name_parts) > 1 and name_parts <= ranking.query.weights.keys()


def matched(ranking: Ranking, path: str) -> list[Symbol]:
    """Returns the definitions that the request surely names, then those with its words."""
    passages = ranking.passages(path)[:_MOST_PASSAGES]
    with_words = [
        each.symbol for each in passages if each.score > _CLOSE_PASSAGE * passages[0].score
    ]
    worth = ranking.defines.get(path, {})
    named = [
        each for each in ranking.index.symbols(path) if worth.get(each.name, 0) > _SURELY_NAMED
    ]
    named.sort(key=lambda symbol: symbol not in with_words)
    return list(dict.fromkeys(named[:_MOST_NAMED] + with_words))


def _preferred(ranking: Ranking, source: Source, room: int) -> Iterator[Piece]:
    """Yields what the request points into, then the definitions that match, each within `room`."""
    for place in sorted(ranking.query.places, key=lambda place: -place.weight):
        if place.path == source.path and place.line:
            yield pointed_at(source, place.line, room)
    symbols = matched(ranking, source.path)
    for symbol in symbols:
        piece = source.definition(symbol)
        yield piece if piece.cost < room else shortened(ranking, piece, symbol, room)
        if symbol == symbols[0]:
            # The constructor says what the fields that a method reads can hold.
            constructor = _constructor(source, symbol)
            if constructor and constructor.cost < room:
                yield constructor
    if not symbols:
        yield from map(source.exactly, telling_spans(ranking, source, room))


def pointed_at(source: Source, line: int, room: int) -> Piece:
    """Returns the function that holds a line if it fits, and otherwise the lines around it."""
    functions = [symbol for symbol in source.holders(line) if symbol.kind == FUNCTION]
    if functions:
        whole = source.exactly(source.span(functions[0]))
        if whole.cost < room:
            return whole
    reach = min(12, room // 200)
    return source.exactly(excerpts.around(source.lines, line, reach))


def telling_spans(ranking: Ranking, source: Source, room: int) -> list[Span]:
    """Returns the lines around the request's words or, if it has none, the start of the file."""
    whole = (1, len(source.lines))
    reach = min(6, room // 250)
    telling = _telling(ranking, source, whole)[:_MOST_TELLING_LINES]
    spans = [excerpts.around(source.lines, number, reach) for number in telling]
    return spans or excerpts.fitting(source.lines, [whole], room - 1)


def shortened(ranking: Ranking, piece: Piece, symbol: Symbol, room: int) -> Piece:
    """Returns a definition's heading, and the lines around those that have the request's words."""
    source = piece.source
    inside = set(piece.numbers)
    above = [number for number in piece.numbers if number <= symbol.line]
    kept = Piece(source, [*above[:1], symbol.line])
    telling = [each for each in _telling(ranking, source, source.span(symbol)) if each in inside]
    from_the_top = piece.numbers[:: 2 * _NEAR_A_LINE + 1]
    for number in telling[:_TELLING_IN_A_DEFINITION] + from_the_top:
        near = inside.intersection(range(number - _NEAR_A_LINE, number + _NEAR_A_LINE + 1))
        longer = Piece(source, [*kept.numbers, *near])
        if longer.cost >= room:
            break
        kept = longer
    return kept


def _constructor(source: Source, symbol: Symbol) -> Piece | None:
    """Returns the constructor of the class that a symbol is, or is in."""
    heading = [symbol.line] if symbol.kind == TYPE else source.owner(symbol)
    owners = (each for each in source.symbols if each.kind == TYPE and each.line in heading)
    owner = next(owners, None)
    if not owner:
        return None
    for member in source.symbols:
        if member.line <= owner.line:
            continue
        if member.indent <= owner.indent:
            break
        if member.kind == FUNCTION and member.name in (*_INITIALIZERS, owner.name):
            return source.definition(member)
    return None


def _headings(ranking: Ranking, source: Source) -> Iterator[Piece]:
    """Yields the first line of each function and type: those that match, then the public ones."""
    scores = {passage.symbol: passage.score for passage in ranking.passages(source.path)}
    symbols = [symbol for symbol in source.symbols if symbol.kind != VALUE]
    symbols.sort(key=lambda symbol: (-scores.get(symbol, 0), symbol.name.startswith("_")))
    for symbol in symbols:
        yield source.heading(symbol)


def _short_tests(ranking: Ranking, source: Source) -> Iterator[Piece]:
    """Yields tests that show how this project writes one, first those with the telling lines."""
    tests = _tests_in(source)
    holding = []
    for number in _telling(ranking, source, (1, len(source.lines)))[:_TELLING_IN_A_TEST_FILE]:
        above = [test for test in tests if test.line <= number]
        holding += above[-1:]
    for test in holding + tests:
        piece = source.folded(source.span(test))
        if 1 < len(piece.numbers) <= _LONGEST_TEST:
            yield piece


def _tests_in(source: Source) -> list[Symbol]:
    """Returns the tests, which need not be definitions, or else every function."""
    tests = []
    for number, line in enumerate(source.lines, 1):
        start = _TEST_START.match(line)
        if start:
            tests.append(Symbol("", FUNCTION, number, len(start[1])))
    return tests or [symbol for symbol in source.symbols if symbol.kind == FUNCTION]


def _telling(ranking: Ranking, source: Source, span: Span) -> list[int]:
    """Returns the numbers of the lines that have the request's words, best first."""
    first, last = span
    lowered = [line.lower() for line in source.lines[first - 1 : last]]
    spelled = ranking.query.spelled
    wanted = {
        spelled[character].lower(): value
        for character, value in islice(ranking.values.items(), _TELLING_WORDS)
        if character in spelled
    }
    worth: dict[int, float] = {}
    for word, value in wanted.items():
        for number, line in enumerate(lowered, first):
            if word in line:
                worth[number] = worth.get(number, 0) + value
    return sorted(worth, key=lambda number: -worth[number])
