"""Chooses which code to show: the best definitions of the best files, or what someone asked for by name."""

from __future__ import annotations

from collections.abc import Iterator

from ensembra.pipeline.brief import Section
from ensembra.scan import excerpts, kinds, manifests, references
from ensembra.scan.excerpts import Span
from ensembra.scan.imports import file_name
from ensembra.scan.index import Index
from ensembra.scan.query import files_named
from ensembra.scan.ranking import Ranking
from ensembra.scan.symbols import FUNCTION, TYPE, Symbol

_BEST, _LEAST = 94, 10  # weights
_SHARES = (0.3, 0.3, 0.3, 0.35, 0.4, 0.5, 0.5, 0.6, 0.7, 1.0)  # of what is left when a file's turn comes
_SMALLEST = 200


def whole_cost(index: Index, path: str) -> int:
    """About what quoting a whole file takes, without reading it."""
    file = index.files[path]
    return file.size + 6 * (file.code.count("\n") if file.outline else file.size // 25) + len(path) + 30


def everything(ranking: Ranking, budget: int) -> list[Section] | None:
    """All of a project's code, best first. None unless it fits."""
    index = ranking.index
    code = [path for path in index.paths(kinds.SOURCE, kinds.OTHER) if index.files[path].size]
    if len(code) * 30 > budget or sum(whole_cost(index, path) for path in code) > budget:
        return None
    others = [path for path in ranking.paths[: len(_SHARES)] if path not in code and _may_quote(ranking, path)]
    spare = (budget - sum(whole_cost(index, path) for path in code)) // max(1, len(others))
    sections = []
    for path in sorted([*code, *others], key=lambda path: -ranking.scores.get(path, 0)):
        lines = index.lines(path)
        spans = [(1, len(lines))] if path in code else _chosen(ranking, path, spare - len(path))
        sections.append(Section(path, excerpts.quoted(lines, spans)))
    return _weighed(sections)


def best(ranking: Ranking, budget: int) -> list[Section]:
    paths = [path for path in ranking.paths[: 2 * len(_SHARES)] if _may_quote(ranking, path)][: len(_SHARES)]
    sections = []
    for rank, path in enumerate(paths):
        share = min(budget, max(_SMALLEST * 5, int(budget * max(_SHARES[rank], 1 / (len(paths) - rank)))))
        if share >= _SMALLEST:
            text = excerpts.quoted(ranking.index.lines(path), _chosen(ranking, path, share - len(path)))
            sections.append(Section(path, text))
            budget -= len(text) + len(path)
    return _weighed(sections)


def _weighed(sections: list[Section]) -> list[Section]:
    shown = [section for section in sections if section.text]
    return [section._replace(weight=max(_LEAST, _BEST - 7 * rank)) for rank, section in enumerate(shown)]


def _may_quote(ranking: Ranking, path: str) -> bool:
    """A configuration file's values are shown only to a request that names the file, as "docker compose" does."""
    file, query = ranking.index.files[path], ranking.query
    parts = set(ranking.index.lexicon.code(file_name(path).replace("-", " ")))
    named = any(place.path == path for place in query.places) or (len(parts) > 1 and parts <= query.weights.keys())
    return file.size > 0 and (file.kind != kinds.CONFIG or named)


def _chosen(ranking: Ranking, path: str, budget: int) -> list[Span]:
    lines = ranking.index.lines(path)
    if ranking.index.files[path].size < budget and excerpts.cost(lines, (1, len(lines))) <= budget:
        return [(1, len(lines))]
    return excerpts.fitting(lines, _preferred(ranking, path, budget), budget)


def _preferred(ranking: Ranking, path: str, budget: int) -> Iterator[Span]:
    index = ranking.index
    lines, symbols = index.lines(path), index.symbols(path)
    for place in sorted(ranking.query.places, key=lambda place: -place.weight):
        if place.path == path and place.line:
            holders = excerpts.enclosing(path, lines, symbols, place.line)
            whole = [excerpts.span_of(path, lines, symbol) for symbol in holders if symbol.kind == FUNCTION][:1]
            fits = whole and excerpts.cost(lines, whole[0]) <= budget
            yield whole[0] if fits else excerpts.around(lines, place.line, min(12, budget // 200))
    chosen = matched(ranking, path)
    for symbol in chosen:
        yield _definition(index, path, symbol, budget)
        above = (other for other in reversed(symbols) if other.line < symbol.line and other.indent < symbol.indent)
        owner = next(above, None)
        if owner:
            yield owner.line, owner.line
    if not chosen:
        yield from _matching_lines(ranking, path)


def matched(ranking: Ranking, path: str) -> list[Symbol]:
    """The definitions that the request is about: those that it surely names, then those with its words."""
    names = ranking.defines.get(path, {})
    passages = ranking.passages(path)[:12]
    found = [passage.symbol for passage in passages if passage.score > 0.4 * passages[0].score]
    named = [symbol for symbol in ranking.index.symbols(path) if names.get(symbol.name, 0) > 0.5]
    return list(dict.fromkeys([*sorted(named, key=lambda symbol: symbol not in found)[:3], *found]))


def _definition(index: Index, path: str, symbol: Symbol, budget: int) -> Span:
    """Of a large class, only what comes before its first method."""
    lines = index.lines(path)
    first, last = excerpts.span_of(path, lines, symbol)
    if symbol.kind == TYPE and excerpts.cost(lines, (first, last)) > budget // 3:
        members = [other.line - 1 for other in index.symbols(path) if symbol.line < other.line <= last]
        last = min(last, symbol.line + 25, *members)
    return first, last


def _matching_lines(ranking: Ranking, path: str) -> list[Span]:
    """For text with no definitions to go by."""
    lines, spelled = ranking.index.lines(path), ranking.query.spelled
    wanted = {
        spelled[letter].lower(): value for letter, value in list(ranking.values.items())[:12] if letter in spelled
    }
    worth: dict[int, float] = {}
    lowered = [line.lower() for line in lines]
    for word, value in wanted.items():
        for number in [number for number, line in enumerate(lowered, 1) if word in line]:
            worth[number] = worth.get(number, 0) + value
    numbers = sorted(worth, key=lambda number: -worth[number])[:6]
    return [excerpts.around(lines, number, 6) for number in numbers] or [(1, len(lines))]


def asked_for(index: Index, wanted: list[str], budget: int) -> list[Section]:
    """Files by path and definitions by name. A model chose these, so configuration gives only its keys."""
    sections, missing = [], []
    for number, name in enumerate(wanted):
        share = budget // (len(wanted) - number)
        found = _spans_named(index, name.strip().strip("`"), share)
        missing += [excerpts.glimpse(name)] * (not found)
        for path, spans in found.items():
            lines, room = index.lines(path), share // len(found) - len(path)
            if index.files[path].kind == kinds.CONFIG:
                text = excerpts.clipped(["Keys only:", *map(excerpts.glimpse, manifests.keys(index, path))], room)
            else:
                text = excerpts.quoted(lines, excerpts.fitting(lines, spans, room))
            sections.append(Section(path, text))
            budget -= len(text) + len(path)
    return sections + [Section("Not in the project, or not to be shown", "\n".join(missing))] * bool(missing)


def _spans_named(index: Index, name: str, budget: int) -> dict[str, list[Span]]:
    path, _, rest = name.partition(":")
    paths = files_named(index, name) or files_named(index, path)
    line = rest.partition("-")[0]
    if paths and line.isdecimal() and len(line) < 9:
        return {paths[0]: [excerpts.around(index.lines(paths[0]), int(line), budget // 120)]}
    is_path = paths or "/" in name
    found = references.definitions(index, name, paths[0] if paths else "") if rest or not is_path else []
    spans: dict[str, list[Span]] = {}
    for each in found[:3]:
        spans.setdefault(each.path, []).append(excerpts.span_of(each.path, index.lines(each.path), each.symbol))
    return spans or {path: [(1, len(index.lines(path)))] for path in paths[:4]}
