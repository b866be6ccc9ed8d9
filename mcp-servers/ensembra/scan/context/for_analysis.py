"""Chooses what an analysis reads, and splits it into parts that each fit one brief."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.pipeline.risk.rules import grounds
from ensembra.redact import redact
from ensembra.scan.context.best_code import whole_cost
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.words import words
from ensembra.scan.ranking.query import files_named
from ensembra.scan.ranking.ranking import Ranking
from ensembra.sections import Section

# Words that say how to look, and not where.
_NO_SUBJECT = (
    "audit review analyse analyze analysis assess explain describe check find look scan inspect examine understand "
    "security secure vulnerability vulnerabilities vulnerable owasp injection xss risk threat flaw hole weakness bug "
    "project code codebase repo repository source application app program service system whole entire everything all "
    "architecture structure design overview quality performance health debt full complete file main overall potential "
    "possible common top general deep thorough work issue problem run perform tell smell before release"
)
_ALL_OF_IT = r"(?i)\b(?:whole|entire) (?:project|code|repo|app|service|system)|전체"
_RISKS = {
    3: "eval exec subprocess popen shell pickle unserialize deserialize innerHTML cursor sql password csrf jwt",
    2: "auth authenticate token secret crypto hmac session cookie permission upload redirect execute sanitize escape",
    1: "request query header param body socket url open template yaml xml random command admin input",
}
_FRAMING = 40  # a section's heading and fence, beside its path
_SUBJECT_PARTS, _SUBJECT_FILES = 3, 25


class Survey(NamedTuple):
    parts: list[list[Section]]
    completed: list[int]  # by part, how many files end in it
    total: int  # files in the scope


def survey(
    ranking: Ranking, request: str, terms: str, room: int, most: int, riskiest_first: bool
) -> Survey:
    """`ranking` is for the request alone. A model's search terms narrow the scope only if the request cannot."""
    index = ranking.index
    code = [
        path for path in index.paths(exclusions.SOURCE, exclusions.OTHER) if index.files[path].size
    ]
    scope = _named(ranking, request)
    if (
        not scope
        and sum(whole_cost(index, path) for path in code) > room
        and not re.search(_ALL_OF_IT, request)
    ):
        translated = terms and ranking.is_foreign() and not riskiest_first
        scope = _on_subject(
            index, terms if translated else " ".join(ranking.query.spelled.values()), code
        )
        most = min(most, _SUBJECT_PARTS) if scope else most
    scope = (
        scope
        or code
        or [path for path in index.paths(exclusions.TEST, exclusions.DOC) if index.files[path].size]
    )
    worth = (
        _risks(index, scope)
        if riskiest_first
        else {path: ranking.scores.get(path, 0) for path in scope}
    )
    ordered = sorted(scope, key=lambda path: (not index.files[path].outline, -worth[path]))
    return Survey(*_split(index, ordered, room, most), len(scope))


def _named(ranking: Ranking, request: str) -> list[str]:
    """A bare word is taken for a folder only when the request is nothing else, or calls it one."""
    index = ranking.index
    tokens = [token.rstrip(".") for token in re.findall(r"[\w@+./\\-]+", request[:5_000])]
    names = [token for token in tokens if "/" in token or "\\" in token or len(tokens) == 1]
    names += re.findall(r"([\w-]{1,100})`? (?:folder|directory|package)\b", request[:5_000])
    found = [
        path for name in dict.fromkeys(names) if name.strip("/") for path in _under(index, name)
    ]
    found += [place.path for place in ranking.query.places]
    return [path for path in dict.fromkeys(found) if index.files[path].size]


def _under(index: Index, name: str) -> list[str]:
    paths = files_named(index, name) or [
        path for path in index.files if f"/{name.strip('/')}/" in f"/{path}"
    ]
    code = [
        path for path in paths if index.files[path].kind in (exclusions.SOURCE, exclusions.OTHER)
    ]
    return code or [path for path in paths if index.files[path].kind != exclusions.CONFIG]


def _on_subject(index: Index, text: str, code: list[str]) -> list[str]:
    general = set(words(_NO_SUBJECT))
    narrowed = Ranking(
        index, " ".join(token for token in text.split() if not general.issuperset(words(token)))
    )
    paths = list(filter(set(code).__contains__, narrowed.paths))[:_SUBJECT_FILES]
    return [path for path in paths if narrowed.scores[path] > 0.55 * narrowed.scores[paths[0]]]


def _risks(index: Index, paths: list[str]) -> dict[str, float]:
    """Sinks, auth and input handling, by their words. A long file has more of every word, so length counts against."""
    signs = {
        index.lexicon.letter(word): weight for weight, row in _RISKS.items() for word in row.split()
    }
    signs.pop("", None)
    found = {}
    for path in paths:
        code = index.files[path].code
        signs_held = sum([weight * min(3, code.count(letter)) for letter, weight in signs.items()])
        found[path] = (signs_held + 4 * len(grounds("", [path]))) / math.log(len(code) + 50)
    return found


def _split(
    index: Index, paths: list[str], room: int, most: int
) -> tuple[list[list[Section]], list[int]]:
    """A file is shown whole, over several parts if it must be, or not at all."""
    parts: list[list[Section]] = []
    completed: list[int] = []
    free: list[int] = []
    for path in paths:
        spare = (most - len(parts)) * room
        if index.files[path].size > max([spare, *free]):
            continue
        pieces = list(_pieces(index, path, room - len(path) - _FRAMING))
        needed = len(pieces[-1]) + len(path) + _FRAMING
        number = (
            next((n for n, left in enumerate(free) if needed <= left), None)
            if len(pieces) == 1
            else None
        )
        if number is None:
            if len(parts) + len(pieces) > most:
                continue
            parts += [[Section(path, piece)] for piece in pieces[:-1]] + [[]]
            completed += [0] * len(pieces)
            free += [0] * (len(pieces) - 1) + [room]
            number = len(parts) - 1
        parts[number].append(Section(path, pieces[-1]))
        completed[number] += 1
        free[number] -= needed
    return parts, completed


def _pieces(index: Index, path: str, room: int) -> Iterator[str]:
    rows: list[str] = []
    size, width = 0, max(1, room // 2)
    for number, line in enumerate(redact(index.text(path)).removesuffix("\n").split("\n"), 1):
        for start in range(0, len(line) or 1, width):
            row = f"{number}| {line[start : start + width]}"
            if rows and size + len(row) > room:
                yield "\n".join(rows)
                rows, size = [], 0
            rows.append(row)
            size += len(row) + 1
    yield "\n".join(rows)
