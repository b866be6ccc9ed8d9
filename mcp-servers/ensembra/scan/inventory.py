"""What the project really shares, ranked for a request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ensembra.scan import kinds
from ensembra.scan.excerpts import glimpse
from ensembra.scan.imports import module_name
from ensembra.scan.languages import language_of
from ensembra.scan.ranking import Ranking
from ensembra.scan.references import Definition
from ensembra.scan.symbols import VALUE, is_public
from ensembra.text import counted

_SHARED = re.compile(r"(?i)(?:^|[/_.-])(?:util(?:s|ities)?|libs?|common|shared|helpers?|hooks|support|tools)[/_.-]")
_FILES, _CANDIDATES, _SHOWN = 40, 50, 15


def inventory(ranking: Ranking) -> Iterator[str]:
    index = ranking.index
    sources = [path for path in index.paths(kinds.SOURCE) if index.files[path].defined]
    scored = []
    for fit, (path, symbol) in _candidates(ranking, sources):
        users = _users(ranking, Definition(path, symbol))
        if users >= 2 or _SHARED.search(path) or (users and len(sources) < 30):
            scored.append((fit * (1 + min(users, 10) / 10), users, Definition(path, symbol)))
    shown = 0
    for _, users, definition in sorted(scored, reverse=True):
        language, lines = language_of(definition.path), ranking.index.lines(definition.path)
        if language and is_public(language, lines, definition.symbol):
            signature = glimpse(lines[definition.symbol.line - 1].rstrip(" {:"), 100)
            yield f"{definition.place} {signature} (used in {counted(users, 'other file')})"
            shown += 1
        if shown == _SHOWN:
            return


def _candidates(ranking: Ranking, sources: list[str]) -> list[tuple[float, Definition]]:
    """Outermost definitions, by their words and by how close they already are to the best files."""
    index, values = ranking.index, ranking.values
    best = [path for path in ranking.paths[:3] if index.files[path].outline]
    at_hand = {*best, *(imported for path in best for imported in ranking.imports.of(path))}
    in_use = set("".join(index.files[path].code for path in best))
    top, unit = max(ranking.scores.values(), default=1), max(values.values(), default=1)

    def nearness(path: str) -> float:
        return ranking.scores.get(path, 0) / top + 0.3 * (path in at_hand) + 0.3 * bool(_SHARED.search(path))

    found = []
    for path in sorted(sources, key=nearness, reverse=True)[:_FILES]:
        near, file = nearness(path), index.files[path]
        lines = file.code.split("\n")
        # Where everything lives in a class, the methods of a helper class are what is shared.
        methods = bool(_SHARED.search(path)) and not path.endswith((".py", ".rs", ".go"))
        for symbol, name in zip(index.symbols(path), file.defined.split("\n")):
            if name and symbol.name[0] != "_" and (not symbol.indent or methods or path.endswith(".cs")):
                named = sum([values.get(letter, 0) for letter in dict.fromkeys(name)])
                told = sum([values[c] for c in sorted(values.keys() & "".join(lines[max(0, symbol.line - 3) :][:8]))])
                fit = (named + 0.25 * told) / unit + 0.5 * near + 0.3 * (path in at_hand and name[0] in in_use)
                found.append((fit * (0.5 if symbol.kind == VALUE else 1), Definition(path, symbol)))
    return sorted(found, reverse=True)[:_CANDIDATES]


def _users(ranking: Ranking, definition: Definition) -> int:
    """Other files that have the name, and import it or its module or need no import."""
    path, symbol = definition
    letter, folder = ranking.index.lexicon.letter(symbol.name), path.rpartition("/")[0]
    holders = [other for other, file in ranking.index.sources if letter in file.code] if letter else []
    signs = (symbol.name, module_name(path))
    needs_no_import = path.endswith((".go", ".java", ".kt", ".cs", ".swift", ".rb"))
    return sum(
        other != path
        and (
            (needs_no_import and other.rpartition("/")[0] == folder)
            or any(sign in written for written in ranking.index.written_imports(other) for sign in signs)
        )
        for other in holders
    )
