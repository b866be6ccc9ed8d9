"""What the project really shares, ranked for a request."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ensembra.languages import language_of
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.code.imports import module_name
from ensembra.scan.code.references import Definition
from ensembra.scan.context.related import NO_IMPORT_NEEDED
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, VALUE, is_public
from ensembra.scan.ranking.ranking import Ranking
from ensembra.text import counted

_SHARED = re.compile(
    r"(?i)(?:^|[/_.-])(?:util(?:s|ities)?|libs?|common|shared|helpers?|hooks|support|tools)[/_.-]"
)
_FILES, _CANDIDATES, _SHOWN, _MANY = 40, 40, 15, 5
_WORTH = {FUNCTION: 1.0, TYPE: 0.75, VALUE: 0.5}


class Shared(NamedTuple):
    users: int  # other files, counted up to `_MANY`
    definition: Definition


def inventory(ranking: Ranking) -> Iterator[str]:
    return (row(ranking.index, each) for each in shared(ranking)[:_SHOWN])


def shared(ranking: Ranking) -> list[Shared]:
    """Best first."""
    index = ranking.index
    sources = [path for path, file in index.sources if file.defined]
    scored = []
    for fit, definition in _candidates(ranking, sources):
        users = _spread(index, definition)
        if users >= 2 or _SHARED.search(definition.path) or (users and len(sources) < 30):
            scored.append((fit * (1 + users / _MANY), Shared(users, definition)))
    return [each for _, each in sorted(scored, reverse=True)]


def alike(ranking: Ranking) -> list[Shared]:
    """For a request that is code: the public functions whose bodies have its words, best first."""
    index = ranking.index
    paths = [path for path in ranking.paths[: 3 * _FILES] if index.files[path].outline][:_FILES]
    scored = [
        (
            score * (1.3 if _SHARED.search(path) else 1) * (0.6 if symbol.indent else 1),
            Definition(path, symbol),
        )
        for path in paths
        for score, symbol in ranking.passages(path)[:5]
        if symbol.kind == FUNCTION and symbol.name[0] != "_"
    ]
    public = (
        definition
        for _, definition in sorted(scored, reverse=True)
        if _can_be_called(index, definition)
    )
    return [Shared(_spread(index, definition), definition) for definition in islice(public, _SHOWN)]


def row(index: Index, each: Shared) -> str:
    path, symbol = each.definition
    heading, *following = index.lines(path)[symbol.line - 1 : symbol.line + 8]
    for line in following:
        heading += f" {line.strip()}" * (heading.count("(") > heading.count(")"))
    signature = glimpse(heading.replace("( ", "(").replace(", )", ")").rstrip(" {:"), 100)
    spread = (
        f"{_MANY} or more other files" if each.users == _MANY else counted(each.users, "other file")
    )
    return f"{path}:{symbol.line} {signature} (used in {spread})"


def _candidates(ranking: Ranking, sources: list[str]) -> list[tuple[float, Definition]]:
    """Outermost definitions, by their words and by how close they already are to the best files."""
    index, values = ranking.index, ranking.values
    best = [path for path in ranking.paths[:3] if index.files[path].outline]
    at_hand = {*best, *(imported for path in best for imported in ranking.imports.of(path))}
    in_use = set("".join(index.files[path].code for path in best))
    top, unit = max(ranking.scores.values(), default=1), max(values.values(), default=1)

    def nearness(path: str) -> float:
        return (
            ranking.scores.get(path, 0) / top
            + 0.3 * (path in at_hand)
            + 0.3 * bool(_SHARED.search(path))
        )

    found = []
    for path in sorted(sources, key=nearness, reverse=True)[:_FILES]:
        near, file = nearness(path), index.files[path]
        lines = file.code.split("\n")
        # Where everything lives in a class, the methods of a helper class are what is shared.
        methods = bool(_SHARED.search(path)) and not path.endswith((".py", ".rs", ".go"))
        # Of overloads, the last has the body.
        last = {
            (s.name, s.indent): (s, name)
            for s, name in zip(index.symbols(path), file.defined.split("\n"))
        }
        for symbol, name in last.values():
            if (
                name
                and symbol.name[0] != "_"
                and (not symbol.indent or methods or path.endswith(".cs"))
            ):
                named = sum([values.get(letter, 0) for letter in dict.fromkeys(name)])
                told = sum(
                    [
                        values[c]
                        for c in sorted(
                            values.keys() & "".join(lines[max(0, symbol.line - 3) :][:8])
                        )
                    ]
                )
                fit = (
                    (named + 0.25 * told) / unit
                    + 0.5 * near
                    + 0.3 * (path in at_hand and name[0] in in_use)
                )
                found.append((fit * _WORTH[symbol.kind], Definition(path, symbol)))
    public = (each for each in sorted(found, reverse=True) if _can_be_called(index, each[1]))
    return list(islice(public, _CANDIDATES))


def _can_be_called(index: Index, definition: Definition) -> bool:
    language, lines = language_of(definition.path), index.lines(definition.path)
    is_go_method = lines[definition.symbol.line - 1].startswith("func (")
    return (
        language is not None and not is_go_method and is_public(language, lines, definition.symbol)
    )


def _spread(index: Index, definition: Definition) -> int:
    return len(list(islice(_users(index, definition), _MANY)))


def _users(index: Index, definition: Definition) -> Iterator[str]:
    """Other files that have the name, and import it or its module or need no import."""
    path, name = definition.path, definition.symbol.name
    letter, module = index.lexicon.letter(name), module_name(path)
    near = path.rpartition("/")[0] if path.endswith(NO_IMPORT_NEEDED) else None
    for other, file in index.sources if letter else ():
        if letter in file.code and other != path:
            imports = " ".join(file.imports)
            in_reach = module in imports or other.rpartition("/")[0] == near
            if name in imports or (in_reach and name in index.text(other)):
                yield other
