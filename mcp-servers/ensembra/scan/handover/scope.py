"""Reads what a handover is to be about: the whole project, paths, or a subject in words."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from typing import Final, NamedTuple

from ensembra.errors import EnsembraError, nearest
from ensembra.pipeline.model.handover_facts import ScopeKind
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import Ranking

PROJECT: Final = "project"
PATH: Final = "path"
SUBJECT: Final = "subject"

_EVERYTHING = (
    r"(?i)(?:(?:the|this|my|whole|entire|full) )*"
    r"(?:project|repo|repository|code ?base|all|everything|전체|프로젝트| )*"
)
_MOST_SUBJECT_FILES = 20
_CLOSE_TO_SUBJECT = 0.45  # the least share of the best file's score
_MOST_NAMESAKES = 20  # paths that end alike
_LONGEST_REQUEST = 2_000
_CLOSE_SPELLING = 0.8

_Known = dict[str, str]  # every file and folder as it is spelled on disk, by its composed spelling


class NoSuchScope(EnsembraError):
    """The request names nothing that could be handed over."""

    def __init__(self, message: str) -> None:
        super().__init__("no-such-scope", message)


class Scope(NamedTuple):
    kind: ScopeKind
    name: str
    files: list[str]  # for a subject, best first
    places: list[str]  # the same as git should be asked for them; none for the whole project
    ranking: Ranking | None = None

    @property
    def is_vague(self) -> bool:
        return self.ranking is not None and (self.ranking.is_foreign() or not self.files)


def read(index: Index, request: str, terms: str) -> Scope:
    """Returns the scope. `terms` are other words for a subject, which may match no file."""
    if not index.files:
        raise NoSuchScope("This folder has no files to hand over. Start in the project's folder.")
    request = request.strip()
    places = ["."] if re.fullmatch(_EVERYTHING, request) else _places_named(index, request)
    if "." in places:
        return Scope(PROJECT, "", list(index.files), [])
    if places:
        starts = tuple(f"{place}/" for place in places)
        files = [path for path in index.files if f"{path}/".startswith(starts)]
        return Scope(PATH, ", ".join(places), files, places)
    ranking = Ranking(index, f"{terms} {request}", ())
    files = _on_subject(ranking)
    return Scope(SUBJECT, glimpse(request, 80), files, files, ranking)


def folders(paths: Iterable[str]) -> set[str]:
    """Returns every folder above these paths."""
    return {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}


def _on_subject(ranking: Ranking) -> list[str]:
    files = ranking.index.files
    sources = [path for path in ranking.paths if files[path].kind == exclusions.SOURCE]
    best = (sources or ranking.paths)[:_MOST_SUBJECT_FILES]
    return [
        path for path in best if ranking.scores[path] >= _CLOSE_TO_SUBJECT * ranking.scores[best[0]]
    ]


def _places_named(index: Index, request: str) -> list[str]:
    """Returns the files and folders that a request names, or none if it is a subject."""
    known = {
        unicodedata.normalize("NFC", name): name for name in (*index.files, *folders(index.files))
    }
    as_one_path = _places_of(index, known, request)
    if as_one_path:
        return as_one_path
    words = re.findall(r"[^\s,]+", request[:_LONGEST_REQUEST])
    by_word = {word: _places_of(index, known, word) for word in words}
    only_paths = all(by_word.values())
    places = []
    for word, found in by_word.items():
        if not found:
            _refuse_if_meant_as_path(index, known, word, is_alone=len(by_word) == 1)
        # Among other words, a bare word is no path: `tests of the cart` is a subject.
        elif only_paths or re.search(r"\w[/\\]", word):
            places += found
    return list(dict.fromkeys(places))


def _refuse_if_meant_as_path(index: Index, known: _Known, word: str, is_alone: bool) -> None:
    """Raises for a mistyped path. `CI/CD` is a subject, and so is `the /login route`."""
    if "/" not in word and "\\" not in word:
        return
    name = _normalized(index, word)
    starts_in_project = name.partition("/")[0] in known
    looks_like_path = word[0] in "./~" or word[-1] in "/\\"
    if not (starts_in_project or (is_alone and looks_like_path)):
        return
    guess = nearest(name, known, _CLOSE_SPELLING)
    if guess:
        hint = f"Did you mean {guess}?"
    else:
        hint = "Give a path inside the project, or a subject in words."
    raise NoSuchScope(
        f"The project has no {glimpse(word, 100)}, or it is ignored, secret or generated. {hint}"
    )


def _normalized(index: Index, word: str) -> str:
    """Returns a word as a path from the project's root."""
    name = word.strip("`'\"").removeprefix("@")  # Claude Code completes a path after `@`
    name = name.replace("\\", "/")
    root = index.root.replace("\\", "/")
    if f"{name}/".startswith(f"{root}/"):
        name = "." + name.removeprefix(root)
    return unicodedata.normalize("NFC", posixpath.normpath(name)) if name else ""


def _places_of(index: Index, known: _Known, word: str) -> list[str]:
    """Returns the path that a word is, or those that end in it."""
    name = _normalized(index, word)
    if name == "." or name in known:
        return [known.get(name, name)]
    if "/" not in word and "." not in name:
        return []
    return [known[other] for other in known if other.endswith(f"/{name}")][:_MOST_NAMESAKES]
