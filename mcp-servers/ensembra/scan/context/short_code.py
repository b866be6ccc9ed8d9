"""Chooses the code for a seat that can open more: the likeliest definitions, each one whole.

A seat that is shown part of a function opens its file anyway, so little is spent on parts.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from ensembra.scan.code.line_budget import Piece, Selection
from ensembra.scan.code.related import Related
from ensembra.scan.context import best_code
from ensembra.scan.index.symbols import VALUE
from ensembra.scan.ranking.definitions import odds_of
from ensembra.scan.ranking.ranking import Ranking
from ensembra.sections import Section

_MOST_FILES = 6
_MOST_DEFINITIONS = 30
_MOST_HEADINGS = 12
_LEAST_ODDS = 0.04  # as a share of the likeliest definition's
# In percent of the room that is left.
_POINTED_AT = 60
_WHOLE = 90  # the rest is for headings
_TOO_LONG = 40  # for the likeliest definition, if it cannot be shown whole


def code(ranking: Ranking, budget: int) -> list[Section]:
    """Returns a section for each file that something was taken from, best first."""
    index = ranking.index
    if best_code.all_fit(index, best_code.product_files(index), budget):
        return best_code.code(ranking, [], budget)
    related = Related(index, ranking.imports)
    paths = best_code.quotable(ranking)
    selection = Selection(budget)
    room = budget * _POINTED_AT // 100
    selection.take(_beside_definitions(ranking, related, paths, room), room)
    sources = [path for path in paths if index.files[path].outline]
    _take_likeliest(ranking, related, sources[:_MOST_FILES], selection)
    return best_code.sections(ranking, selection, [])


def _beside_definitions(
    ranking: Ranking, related: Related, paths: list[str], room: int
) -> Iterator[Piece]:
    """Yields what the request points into, then the matching lines of files with no definitions.

    Such a file must be the best one or be named, since prose has the words of many a request.
    """
    places = sorted(ranking.query.places, key=lambda place: -place.weight)
    for path, line, _ in places:
        if line and path in paths:
            yield best_code.pointed_at(related.source(path), line, room)
    named = {place.path for place in places}
    for path in paths:
        has_definitions = ranking.index.files[path].outline and ranking.index.symbols(path)
        if not has_definitions and (path == paths[0] or path in named):
            source = related.source(path)
            yield source.whole()
            yield from map(source.exactly, best_code.telling_spans(ranking, source, room))


def _take_likeliest(
    ranking: Ranking, related: Related, paths: list[str], selection: Selection
) -> None:
    odds = odds_of(ranking, related, paths)
    if not odds:
        return
    likeliest = sorted(odds, key=lambda each: -odds[each])[:_MOST_DEFINITIONS]
    best = likeliest[0]
    pieces = {
        each: related.source(each.path).definition(each.symbol, terse=True)
        for each in likeliest
        if odds[each] >= _LEAST_ODDS * odds[best]
    }
    room = selection.left * _WHOLE // 100
    if not selection.fits(pieces[best], room):
        share = selection.left * _TOO_LONG // 100
        pieces[best] = best_code.shortened(ranking, pieces[best], best.symbol, share)
    # Two short definitions are worth more than a long one that is a little likelier.
    others = sorted(pieces, key=lambda each: -odds[each] / math.sqrt(pieces[each].cost))
    selection.take([pieces[each] for each in [best, *others]], room)
    named = [each for each in likeliest[:_MOST_HEADINGS] if each.symbol.kind != VALUE]
    selection.take([related.source(path).heading(symbol) for path, symbol in named], selection.left)
