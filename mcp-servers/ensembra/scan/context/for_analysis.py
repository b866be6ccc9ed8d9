"""Chooses what an analysis reads, and splits it into parts that each fit one brief."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.pipeline.risk.rules import grounds
from ensembra.redact import redact
from ensembra.scan.context.best_code import product_files, whole_cost
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.words import words
from ensembra.scan.ranking.query import files_named
from ensembra.scan.ranking.ranking import Ranking
from ensembra.sections import Section

# Words that say how to look, and not where.
_NO_SUBJECT = (
    "audit review analyse analyze analysis assess explain describe check find look scan inspect "
    "examine understand security secure vulnerability vulnerabilities vulnerable owasp injection "
    "xss risk threat flaw hole weakness bug project code codebase repo repository source "
    "application app program service system whole entire everything all architecture structure "
    "design overview quality performance health debt full complete file main overall potential "
    "possible common top general deep thorough work issue problem run perform tell smell before "
    "release"
)
_ALL_OF_IT = r"(?i)\b(?:whole|entire) (?:project|code|repo|app|service|system)|전체"
_RISKY_WORDS = {  # by their weight
    3: "eval exec subprocess popen shell pickle unserialize deserialize innerHTML cursor sql "
    "password csrf jwt",
    2: "auth authenticate token secret crypto hmac session cookie permission upload redirect "
    "execute sanitize escape",
    1: "request query header param body socket url open template yaml xml random command admin "
    "input",
}
_MOST_COUNTED = 3  # times that one risky word counts in a file
_PER_RISKY_GROUND = 4  # that the file's path alone gives
_FRAMING = 40  # a section's heading and fence, beside its path
_LONGEST_REQUEST = 5_000
_MOST_SUBJECT_PARTS = 3
_MOST_SUBJECT_FILES = 25
_CLOSE_TO_SUBJECT = 0.55  # the least share of the best file's score


class Survey(NamedTuple):
    parts: list[list[Section]]
    completed: list[int]  # by part, how many files end in it
    total: int  # files in the scope


def survey(
    ranking: Ranking, request: str, terms: str, room: int, most: int, riskiest_first: bool
) -> Survey:
    """Returns the files to read, in at most `most` parts of `room` characters.

    `ranking` is for the request alone. A model's search terms narrow the scope only if the request
    cannot.
    """
    index = ranking.index
    product = product_files(index)
    scope = _named(ranking, request)
    if not scope and _needs_narrowing(index, product, request, room):
        if terms and ranking.is_foreign() and not riskiest_first:
            subject = terms
        else:
            subject = " ".join(ranking.query.spelled.values())
        scope = _on_subject(index, subject, product)
        if scope:
            most = min(most, _MOST_SUBJECT_PARTS)
    scope = scope or product or _tests_and_documents(index)

    worth = _risks(index, scope) if riskiest_first else ranking.scores
    ordered = sorted(scope, key=lambda path: (not index.files[path].outline, -worth.get(path, 0)))
    parts = _pack(index, ordered, room, most)
    return Survey([part.sections for part in parts], [part.completed for part in parts], len(scope))


def _needs_narrowing(index: Index, paths: list[str], request: str, room: int) -> bool:
    size = sum(whole_cost(index, path) for path in paths)
    return size > room and not re.search(_ALL_OF_IT, request)


def _tests_and_documents(index: Index) -> list[str]:
    return [path for path in index.paths(exclusions.TEST, exclusions.DOC) if index.files[path].size]


def _named(ranking: Ranking, request: str) -> list[str]:
    """Returns the files that the request names, itself or by their folder."""
    index = ranking.index
    request = request[:_LONGEST_REQUEST]
    tokens = [token.rstrip(".") for token in re.findall(r"[\w@+./\\-]+", request)]
    # A bare word is taken for a folder only when the request is nothing else, or calls it one.
    names = [token for token in tokens if "/" in token or "\\" in token or len(tokens) == 1]
    names += re.findall(r"([\w-]{1,100})`? (?:folder|directory|package)\b", request)
    found = []
    for name in dict.fromkeys(names):
        if name.strip("/"):
            found += _under(index, name)
    found += [place.path for place in ranking.query.places]
    return [path for path in dict.fromkeys(found) if index.files[path].size]


def _under(index: Index, name: str) -> list[str]:
    """Returns the code with this name or in this folder, or else all but its configuration."""
    folder = f"/{name.strip('/')}/"
    paths = files_named(index, name) or [path for path in index.files if folder in f"/{path}"]
    code = [
        path for path in paths if index.files[path].kind in (exclusions.SOURCE, exclusions.OTHER)
    ]
    return code or [path for path in paths if index.files[path].kind != exclusions.CONFIG]


def _on_subject(index: Index, subject: str, product: list[str]) -> list[str]:
    general = set(words(_NO_SUBJECT))
    telling = [token for token in subject.split() if not general.issuperset(words(token))]
    ranking = Ranking(index, " ".join(telling))
    allowed = set(product)
    best = [path for path in ranking.paths if path in allowed][:_MOST_SUBJECT_FILES]
    return [
        path for path in best if ranking.scores[path] > _CLOSE_TO_SUBJECT * ranking.scores[best[0]]
    ]


def _risks(index: Index, paths: list[str]) -> dict[str, float]:
    """Returns how risky each file looks, by the words of sinks, auth and input handling."""
    weight_of = {
        index.lexicon.character_of(word): weight
        for weight, row in _RISKY_WORDS.items()
        for word in row.split()
    }
    weight_of.pop("", None)  # the words that the project does not have
    risks = {}
    for path in paths:
        characters = index.files[path].encoded
        risk = _PER_RISKY_GROUND * len(grounds("", [path]))
        for character, weight in weight_of.items():
            risk += weight * min(_MOST_COUNTED, characters.count(character))
        # A long file has more of every word, so length counts against it.
        risks[path] = risk / math.log(len(characters) + 50)
    return risks


class _Part:
    def __init__(self, sections: list[Section], free: int) -> None:
        self.sections = sections
        self.free = free  # characters
        self.completed = 0  # how many files end in it


def _pack(index: Index, paths: list[str], room: int, most: int) -> list[_Part]:
    """Returns the parts. A file is shown whole, over several parts if it must be, or not at all."""
    parts: list[_Part] = []
    for path in paths:
        unopened = (most - len(parts)) * room
        if index.files[path].size > max([unopened, *(part.free for part in parts)]):
            continue
        *full_pieces, last_piece = _pieces(index, path, room - len(path) - _FRAMING)
        needed = len(last_piece) + len(path) + _FRAMING
        with_room = [part for part in parts if needed <= part.free]
        if with_room and not full_pieces:
            home = with_room[0]
        elif len(parts) + len(full_pieces) < most:
            parts += [_Part([Section(path, piece)], free=0) for piece in full_pieces]
            home = _Part([], free=room)
            parts.append(home)
        else:
            continue
        home.sections.append(Section(path, last_piece))
        home.completed += 1
        home.free -= needed
    return parts


def _pieces(index: Index, path: str, room: int) -> Iterator[str]:
    """Yields a file's numbered lines in pieces of `room`. A very long line takes several rows."""
    lines = redact(index.text(path)).removesuffix("\n").split("\n")
    width = max(1, room // 2)
    rows: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        for start in range(0, len(line) or 1, width):
            row = f"{number}| {line[start : start + width]}"
            if rows and size + len(row) > room:
                yield "\n".join(rows)
                rows = []
                size = 0
            rows.append(row)
            size += len(row) + 1
    yield "\n".join(rows)
