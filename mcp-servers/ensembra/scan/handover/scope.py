"""Reads what a handover is to be about: the whole project, paths, or a subject in words."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from typing import NamedTuple

from ensembra.errors import EnsembraError, nearest
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import Ranking

PROJECT, PATH, SUBJECT = "project", "path", "subject"
_EVERYTHING = r"(?i)(?:(?:the|this|my|whole|entire|full) )*(?:project|repo|repository|code ?base|all|everything|전체|프로젝트| )*"
_SUBJECT_FILES, _SUBJECT_SHARE = 20, 0.45  # the share is of the best file's score


class NoSuchScope(EnsembraError):
    pass


class Scope(NamedTuple):
    kind: str
    name: str
    files: list[str]  # for a subject, best first
    places: list[str]  # the same as git should be asked for them; none for the whole project
    ranking: Ranking | None = None

    @property
    def is_vague(self) -> bool:
        return self.ranking is not None and (self.ranking.is_foreign() or not self.files)


def read(index: Index, request: str, terms: str) -> Scope:
    """`terms` are other words for a subject. One that matches nothing has no files."""
    if not index.files:
        raise NoSuchScope("This folder has no files to hand over. Start in the project's folder.")
    request = request.strip()
    named = [] if re.fullmatch(_EVERYTHING, request) else _paths(index, request)
    if re.fullmatch(_EVERYTHING, request) or ["."] in named:
        return Scope(PROJECT, "", list(index.files), [])
    if named:
        places = list(dict.fromkeys(place for found in named for place in found))
        inside = tuple(f"{place}/" for place in places)
        return Scope(
            PATH,
            ", ".join(places),
            [path for path in index.files if f"{path}/".startswith(inside)],
            places,
        )
    ranking = Ranking(index, f"{terms} {request}", ())
    ranked = [
        path for path in ranking.paths if index.files[path].kind == exclusions.SOURCE
    ] or ranking.paths
    files = [
        p
        for p in ranked[:_SUBJECT_FILES]
        if ranking.scores[p] >= _SUBJECT_SHARE * ranking.scores[ranked[0]]
    ]
    return Scope(SUBJECT, glimpse(request, 80), files, files, ranking)


def folders(paths: list[str]) -> set[str]:
    return {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}


def _paths(index: Index, request: str) -> list[list[str]]:
    """Among other words, a bare word is no path: `tests of the cart` is a subject."""
    known = {
        unicodedata.normalize("NFC", name): name
        for name in (*index.files, *folders(list(index.files)))
    }
    whole = _places(index, known, request)
    if whole:
        return [whole]
    found = {word: _places(index, known, word) for word in re.findall(r"[^\s,]+", request[:2_000])}
    for word in found:
        name = _normal(index, word)
        if (
            not found[word]
            and "/" in word.replace("\\", "/")
            and _is_meant_as_path(word, name, known, len(found))
        ):
            guess = nearest(name, known, 0.8)
            raise NoSuchScope(
                f"The project has no {glimpse(word, 100)}, or it is ignored, secret or generated. "
                + (
                    f"Did you mean {guess}?"
                    if guess
                    else "Give a path inside the project, or a subject in words."
                )
            )
    return [
        places
        for word, places in found.items()
        if places and (all(found.values()) or re.search(r"\w[/\\]", word))
    ]


def _is_meant_as_path(word: str, name: str, known: dict[str, str], words: int) -> bool:
    """`CI/CD` is a subject, and so is `the /login route`."""
    return name.partition("/")[0] in known or (
        words == 1 and (word[0] in "./~" or word[-1] in "/\\")
    )


def _normal(index: Index, word: str) -> str:
    """Claude Code completes a path after `@`."""
    name = word.strip("`'\"").removeprefix("@").replace("\\", "/")
    root = index.root.replace("\\", "/")
    name = f".{name[len(root) :]}" if f"{name}/".startswith(f"{root}/") else name
    return unicodedata.normalize("NFC", posixpath.normpath(name)) if name else ""


def _places(index: Index, known: dict[str, str], word: str) -> list[str]:
    name = _normal(index, word)
    if name == "." or name in known:
        return [known.get(name, name)]
    is_path = "/" in word or "." in name
    return (
        [known[other] for other in known if other.endswith(f"/{name}")][:_SUBJECT_FILES]
        if is_path
        else []
    )
