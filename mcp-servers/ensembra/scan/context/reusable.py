"""What the project really shares, ranked for a request."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ensembra.folders import REUSABLE_CODE
from ensembra.languages import language_of, row_of
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.code.imports import module_name
from ensembra.scan.code.references import Definition
from ensembra.scan.code.related import NO_IMPORT_NEEDED
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, Symbol, is_public
from ensembra.scan.ranking.ranking import Ranking
from ensembra.text import counted

_SHARED_PATH = re.compile(REUSABLE_CODE)
_MOST_FILES = 40
_MOST_CANDIDATES = 40
_MOST_SHOWN = 15
_MOST_PASSAGES = 5  # from one file
_BEST_FILES = 3
_MANY_USERS = 5
_SMALL_PROJECT = 30  # source files; in one with fewer, a single user makes a symbol shared
_LONGEST_HEADING = 9  # lines

# What a candidate's fit is made of, beside the request's words in its name.
_KIND_FACTORS = {FUNCTION: 1.0, TYPE: 0.75, VALUE: 0.5}
_WORDS_NEARBY = 0.25
_FILE_NEARNESS = 0.5
_ALREADY_USED = 0.3
# What a file's nearness is made of, beside its score.
_AT_HAND = 0.3
_IN_SHARED_PATH = 0.3
# For a request that is code.
_SHARED_PATH_FACTOR = 1.3
_METHOD_FACTOR = 0.6


class Shared(NamedTuple):
    users: int  # other files, counted up to `_MANY_USERS`
    definition: Definition


class _Candidate(NamedTuple):
    fit: float
    definition: Definition


def inventory(ranking: Ranking) -> list[str]:
    """Returns a row for each of the best shared symbols."""
    return [row(ranking.index, each) for each in shared(ranking)[:_MOST_SHOWN]]


def shared(ranking: Ranking) -> list[Shared]:
    """Returns the symbols that several files use or that are meant for sharing, best first."""
    index = ranking.index
    sources = [path for path, file in index.sources if file.encoded_names]
    fewest_users = 1 if len(sources) < _SMALL_PROJECT else 2
    scored = []
    for fit, definition in _best_callable(index, _candidates(ranking, sources), _MOST_CANDIDATES):
        users = _count_users(index, definition)
        if users >= fewest_users or _SHARED_PATH.search(definition.path):
            scored.append((fit * (1 + users / _MANY_USERS), Shared(users, definition)))
    return [each for _, each in sorted(scored, reverse=True)]


def alike(ranking: Ranking) -> list[Shared]:
    """Returns, for a request that is code, the public functions with its words, best first."""
    index = ranking.index
    sources = [path for path in ranking.paths[: 3 * _MOST_FILES] if index.files[path].outline]
    candidates = []
    for path in sources[:_MOST_FILES]:
        for fit, symbol in ranking.passages(path)[:_MOST_PASSAGES]:
            if symbol.kind != FUNCTION or symbol.name.startswith("_"):
                continue
            if _SHARED_PATH.search(path):
                fit *= _SHARED_PATH_FACTOR
            if symbol.indent:
                fit *= _METHOD_FACTOR
            candidates.append(_Candidate(fit, Definition(path, symbol)))
    return [
        Shared(_count_users(index, definition), definition)
        for _, definition in _best_callable(index, candidates, _MOST_SHOWN)
    ]


def row(index: Index, each: Shared) -> str:
    """Returns a symbol's place, its heading with the parameters, and how widely it is used."""
    path, symbol = each.definition
    start = symbol.line - 1
    heading, *following = index.lines(path)[start : start + _LONGEST_HEADING]
    for line in following:
        if heading.count("(") > heading.count(")"):
            heading += f" {line.strip()}"
    heading = heading.replace("( ", "(").replace(", )", ")").rstrip(" {:")
    if each.users == _MANY_USERS:
        spread = f"{_MANY_USERS} or more other files"
    else:
        spread = counted(each.users, "other file")
    return f"{path}:{symbol.line} {glimpse(heading, 100)} (used in {spread})"


def _candidates(ranking: Ranking, sources: list[str]) -> list[_Candidate]:
    """Returns definitions, scored by their words and by how near they are to the best files."""
    index = ranking.index
    values = ranking.values
    best = [path for path in ranking.paths[:_BEST_FILES] if index.files[path].outline]
    at_hand = {*best, *(imported for path in best for imported in ranking.imports.of(path))}
    words_in_use = set("".join(index.files[path].encoded for path in best))
    top_value = max(values.values(), default=1)
    nearness = _nearness(ranking, sources, at_hand)

    candidates = []
    for path in sorted(sources, key=nearness.__getitem__, reverse=True)[:_MOST_FILES]:
        lines = index.files[path].encoded.split("\n")
        for symbol, characters in _offered(index, path):
            in_name = sum([values.get(character, 0) for character in dict.fromkeys(characters)])
            nearby = _worth_nearby(values, lines, symbol)
            fit = (in_name + _WORDS_NEARBY * nearby) / top_value + _FILE_NEARNESS * nearness[path]
            if path in at_hand and characters[0] in words_in_use:
                fit += _ALREADY_USED
            candidates.append(
                _Candidate(fit * _KIND_FACTORS[symbol.kind], Definition(path, symbol))
            )
    return candidates


def _nearness(ranking: Ranking, sources: list[str], at_hand: set[str]) -> dict[str, float]:
    top = max(ranking.scores.values(), default=1)
    nearness = {}
    for path in sources:
        near = ranking.scores.get(path, 0) / top
        if path in at_hand:
            near += _AT_HAND
        if _SHARED_PATH.search(path):
            near += _IN_SHARED_PATH
        nearness[path] = near
    return nearness


def _offered(index: Index, path: str) -> Iterator[tuple[Symbol, str]]:
    """Yields what a file offers to others, each with the characters of its name."""
    offers_methods = _offers_methods(path)
    # Of overloads, the last has the body.
    last_overloads = {}
    for symbol, characters in zip(index.symbols(path), index.files[path].encoded_names.split("\n")):
        last_overloads[symbol.name, symbol.indent] = (symbol, characters)
    for symbol, characters in last_overloads.values():
        if characters and not symbol.name.startswith("_") and (offers_methods or not symbol.indent):
            yield symbol, characters


def _offers_methods(path: str) -> bool:
    shared_methods = row_of(path).shared_methods
    if shared_methods == "of helpers":
        return _SHARED_PATH.search(path) is not None
    return shared_methods == "all"


def _worth_nearby(values: dict[str, float], lines: list[str], symbol: Symbol) -> float:
    """Returns the worth of the request's words in the eight lines from two above a heading."""
    start = max(0, symbol.line - 3)
    held = values.keys() & "".join(lines[start : start + 8])
    return sum([values[character] for character in sorted(held)])


def _best_callable(index: Index, candidates: list[_Candidate], most: int) -> list[_Candidate]:
    best_first = sorted(candidates, reverse=True)
    public = (each for each in best_first if _can_be_called(index, each.definition))
    return list(islice(public, most))


def _can_be_called(index: Index, definition: Definition) -> bool:
    path, symbol = definition
    language = language_of(path)
    lines = index.lines(path)
    if language is None or language.is_unindented_method(lines[symbol.line - 1]):
        return False
    return is_public(language, lines, symbol)


def _count_users(index: Index, definition: Definition) -> int:
    return len(list(islice(_users(index, definition), _MANY_USERS)))


def _users(index: Index, definition: Definition) -> Iterator[str]:
    """Yields the other files that have the name, and import it or its module or need no import."""
    path = definition.path
    name = definition.symbol.name
    character = index.lexicon.character_of(name)
    if not character:
        return
    module = module_name(path)
    package = path.rpartition("/")[0] if path.endswith(NO_IMPORT_NEEDED) else None
    for other, file in index.sources:
        if character in file.encoded and other != path:
            imports = " ".join(file.imports)
            in_reach = module in imports or other.rpartition("/")[0] == package
            if name in imports or (in_reach and name in index.text(other)):
                yield other
