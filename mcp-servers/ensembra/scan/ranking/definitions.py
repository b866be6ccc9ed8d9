"""Ranks the definitions in the best files by the odds that a change will edit or call each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.languages import row_of
from ensembra.scan.code.excerpts import Span
from ensembra.scan.code.line_budget import Source
from ensembra.scan.code.references import Definition
from ensembra.scan.code.related import Related
from ensembra.scan.index.symbols import (
    FUNCTION,
    TYPE,
    VALUE,
    Symbol,
    first_line,
    in_prose,
    last_line,
)
from ensembra.scan.ranking.clues import bm25, rarities
from ensembra.scan.ranking.ranking import PASSAGE_SATURATION, Ranking

# What each kind of evidence, at its strongest, adds to the logarithm of the odds.
_WORDS = 4.0
_NAME = 1.0
_NAMED_OWNER = 2.0
_CALLED = 2.0
_CROWDING = 0.7  # an exponent: the more definitions share a file, the less likely is each
_MOST_FOLLOWED = 5  # of the likeliest definitions, to what they call
_TOO_LONG_TO_SHOW = 80  # lines
_NO_STATEMENT = ("/*", "*", "@", "}", ")", "]")


class Candidate(NamedTuple):
    definition: Definition
    span: Span  # with the comment above it; a type's ends before its first member
    owner: str  # the name of the definition that it stands in, or ""
    prior: float  # its odds by its file alone


def odds_of(ranking: Ranking, related: Related, paths: list[str]) -> dict[Definition, float]:
    """Returns the odds of each definition in these source files, of which the best is first."""
    candidates = []
    for rank, path in enumerate(paths, 1):
        candidates += _candidates(related.source(path), 1 / rank)
    odds = _by_the_request(ranking, candidates)

    # A fault, or the thing to reuse, often lies one call below the code with the request's words.
    followed = sorted(candidates, key=lambda each: -odds[each.definition])[:_MOST_FOLLOWED]
    total = sum(odds[each.definition] for each in followed)
    shares = [odds[each.definition] / total for each in followed]
    for caller, share in zip(followed, shares):
        path, symbol = caller.definition
        body = related.source(path).lines[symbol.line - 1 : caller.span[1]]
        for used in related.used_by(path, body):
            if used in odds and used != caller.definition:
                odds[used] *= math.exp(_CALLED * share)
    return odds


def _candidates(source: Source, odds_of_file: float) -> list[Candidate]:
    parts = list(_parts(source))
    names = {symbol.line: symbol.name for symbol in source.symbols}
    candidates = []
    for symbol, span in parts:
        owner = "".join(names[line] for line in source.owner(symbol))
        prior = odds_of_file / len(parts) ** _CROWDING
        candidates.append(Candidate(Definition(source.path, symbol), span, owner, prior))
    return candidates


def _parts(source: Source) -> Iterator[tuple[Symbol, Span]]:
    """Yields each definition and loose block, with its lines.

    An inner function counts only in a long one, such as a factory that holds a whole module.
    """
    starts = [symbol for symbol in source.symbols if symbol.kind != VALUE]
    following = dict(zip(starts, starts[1:]))
    first = last = 0
    for symbol in source.symbols:
        if symbol.line <= last:
            if symbol.kind == FUNCTION and last - first > _TOO_LONG_TO_SHOW:
                yield symbol, source.span(symbol)
            continue
        yield from _blocks(source, last + 1, symbol.line - 1)
        first, last = source.span(symbol)
        member = following.get(symbol)
        if symbol.kind == TYPE and member and member.line <= last:
            last = max(symbol.line, source.span(member)[0] - 1)
        yield symbol, (first, last)
    yield from _blocks(source, last + 1, len(source.lines))


def _blocks(source: Source, start: int, end: int) -> Iterator[tuple[Symbol, Span]]:
    """Yields the statements of several lines between two definitions, such as a route's handler."""
    language = row_of(source.path)
    no_code = (*language.line_comments, *language.import_starts, *_NO_STATEMENT)
    prose = in_prose(source.path, source.lines[start - 1 : end])
    last = 0
    for number in range(start, end + 1):
        line = source.lines[number - 1]
        bare = line.lstrip()
        if number <= last or not bare or bare.startswith(no_code) or number - start + 1 in prose:
            continue
        block = Symbol("", VALUE, number, len(line) - len(bare))
        ends_at = last_line(language, source.lines, block, enough=end + 1)
        if number + 1 < ends_at <= end:
            last = ends_at
            yield block, (first_line(language, source.lines, block), last)


def _by_the_request(ranking: Ranking, candidates: list[Candidate]) -> dict[Definition, float]:
    index = ranking.index
    paths = {each.definition.path for each in candidates}
    lines = {path: index.files[path].encoded.split("\n") for path in paths}
    texts = {
        definition: "".join(lines[definition.path][first - 1 : last])
        for definition, (first, last), _, _ in candidates
    }
    # A word that is rare in the project may be everywhere in these files, and the other way round.
    rarity = rarities(list(texts.values()), list(ranking.values))
    values = {word: ranking.query.weights[word] * rarity[word] for word in rarity}
    in_text = _relative(bm25(values, texts.items(), PASSAGE_SATURATION))
    in_name = _relative(
        {each: _worth(values, index.lexicon.encode(each.symbol.name)) for each in texts}
    )
    odds = {}
    for definition, _, owner, prior in candidates:
        evidence = (
            _WORDS * in_text.get(definition, 0)
            + _NAME * in_name[definition]
            + _NAMED_OWNER * min(1, ranking.query.names.get(owner, 0))
        )
        odds[definition] = prior * math.exp(evidence)
    return odds


def _worth(values: dict[str, float], name: str) -> float:
    """Returns the worth of the request's words in an encoded name, less if it has many others."""
    return sum(values.get(word, 0) for word in name) / math.sqrt(len(name) or 1)


def _relative(scores: dict[Definition, float]) -> dict[Definition, float]:
    best = max(scores.values(), default=0) or 1
    return {definition: score / best for definition, score in scores.items()}
