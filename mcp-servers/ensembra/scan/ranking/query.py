"""Reads a request: its words and their weights, the names that it quotes, and the places that it points at."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ensembra.redact import redact
from ensembra.scan.index.index import Index
from ensembra.scan.index.words import split, whole, words

_LONGEST = 40_000  # of a pasted log, the beginning and the end say the most
GIVEN = (
    15.0  # the weight of a path that was given apart from the request; the ranking puts these first
)
# Every report has these words and little code does, so their rarity would mislead.
BOILERPLATE = frozenset(
    words(
        "add allow support fix bug issue problem crash fail wrong incorrect correct properly unexpected expected "
        "actual behavior behaviour work broken break cause happen occur seem think like want need try use using get "
        "give make see show example description reproduce steps version following instead currently possible "
        "improve better missing result raise throw return error exception new one two all same different still even "
        "always never something way case good proposed suggest feature last modified github com https www org"
    )
)
# These are searched for, but never given as a reason.
_SAYING_LITTLE = BOILERPLATE.union(
    words(
        "let per out off up down over under via every either else ever much many where whether within without since "
        "until unless before between already really rather maybe must etc yet thing"
    )
)
# A frame is followed to its file. Its words belong to whatever the failure passed through.
_FRAME = re.compile(r'(?m)^[ \t]{0,20}(?:File "[^\n]*\n[^\n]*|at [^\n]{1,400}:\d[^\n]*)')
_TOKEN = re.compile(r"\w+")
_QUOTED = re.compile(r"`([^`\n]{1,200})`")
_PLACE = re.compile(r"([\w@+./-]+)(?:(?:\", line |:|\(| on line )(\d{1,7}))?")
_PARTICLE = re.compile(
    r"(\.[a-z]{1,6})(?=[^\x00-\x7f])"
)  # as in Korean, where one follows a name with no space
_CODE_LIKE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")


class Place(NamedTuple):
    path: str
    line: int  # 0 if none was given
    weight: float


class Query(NamedTuple):
    weights: dict[str, float]  # by letter, as are the next three
    title: set[str]  # the words of its first line
    spelled: dict[str, str]
    shown: dict[str, str]  # those of them that are worth giving as a reason
    names: dict[str, float]  # the tokens that may name a symbol, and how surely
    places: list[Place]
    lines: list[str]  # the code of each line, for phrases
    telling: list[
        str
    ]  # the letter of each word that is no boilerplate; empty for one that the project lacks


def read(index: Index, request: str, paths: Iterable[str] = ()) -> Query:
    text, letters = _tidied(request), index.lexicon
    title, prose = text.partition("\n")[0][:300], _FRAME.sub("", text)
    counts = Counter(words(prose) or words(text))
    weights = {
        letters[word]: weight
        for word, weight in _weights(counts, title, prose).items()
        if word in letters
    }
    spelled = {word: token for token in reversed(_TOKEN.findall(text)) for word in split(token)[:1]}
    return Query(
        weights,
        weights.keys() & {letters.get(word, "") for word in [*words(title), *_joined(title)]},
        {
            letters[word]: token
            for word, token in spelled.items()
            if word in letters and word not in BOILERPLATE
        },
        {
            letters[word]: token
            for word, token in spelled.items()
            if word in letters and word not in _SAYING_LITTLE
        },
        _names(text, len(title)),
        [
            *_places(index, text),
            *(Place(path, 0, GIVEN) for name in paths for path in files_named(index, name)[:50]),
        ],
        [
            code
            for code in map(index.lexicon.code, dict.fromkeys(text.split("\n")))
            if len(code) > 1
        ],
        [letters.get(word, "") for word in counts if word not in BOILERPLATE],
    )


def _weights(counts: Counter[str], title: str, prose: str) -> dict[str, float]:
    titled, quoted = set(words(title)), set(words(" ".join(_QUOTED.findall(prose))))
    alone = {found[0] for found in map(split, set(_TOKEN.findall(prose))) if len(found) == 1}
    names = [
        split(name.replace("-", "_")) for name in dict.fromkeys(re.findall(r"\w[\w-]*", prose))
    ]
    in_names = quoted.union(*(found for found in names if len(found) > 1))
    # `--dry-run` and "query set" may be written `dryRun` and `QuerySet`.
    weights = dict.fromkeys([*(found[0] for found in names if found), *_joined(prose)], 0.7)
    weights.update(dict.fromkeys(_joined(title), 1))
    for word, count in counts.items():
        weights[word] = (1 + math.log(count) + (word in titled)) * (1.5 if word in quoted else 1)
        weights[word] *= (
            1 if word in alone else 0.7
        )  # `getUser` is counted whole, and again in parts
        weights[word] *= 0.3 if word in BOILERPLATE and word not in in_names else 1
    return weights


def _joined(text: str) -> list[str]:
    tokens = _TOKEN.findall(text)
    return [whole(first + second) for first, second in zip(tokens, tokens[1:])]


def _tidied(request: str) -> str:
    text = request.replace("\r\n", "\n").strip("\ufeff \t\n")
    if len(text) > _LONGEST:
        text = text[: _LONGEST // 2] + "\n" + text[-_LONGEST // 2 :]
    return redact(unicodedata.normalize("NFC", text))


def _names(text: str, title_ends: int) -> dict[str, float]:
    names: dict[str, float] = {}
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        sureness = _sureness(match[0], text[max(0, start - 1) : start], text[end : end + 1])
        names[match[0]] = max(names.get(match[0], 0), sureness * (2 if start < title_ends else 1))
    return names


def _sureness(token: str, before: str, after: str) -> float:
    if token.endswith(
        ("Error", "Exception", "Warning")
    ):  # a symptom: the fault is seldom where it is defined
        return 0.15
    if _CODE_LIKE.search(token) or before in ("`", ".") or after in ("`", "("):
        return 1.0
    return 0.6 if token[0].isupper() else 0.25


def files_named(index: Index, name: str) -> list[str]:
    """The files that a user means by a path, a folder, or the end of a path."""
    name = (
        name.replace("\\", "/")
        .removeprefix(index.root.replace("\\", "/") + "/")
        .removeprefix("./")
        .rstrip("/")
    )
    if name in index.files:
        return [name]
    under = [path for path in index.files if name == "." or path.startswith(name + "/")]
    return under or [path for path in index.files if path.endswith("/" + name)]


def _places(index: Index, text: str) -> list[Place]:
    """Paths, frames of a stack trace and dotted module names. A frame may come from another machine."""
    spaced = _PARTICLE.sub(r"\1 ", text.replace("\\", "/"))
    mentions = [(match[1].rstrip("./"), int(match[2] or 0)) for match in _PLACE.finditer(spaced)]
    mentions = [
        (name[-400:], line)
        for name, line in mentions
        if "." in name or "/" in name or name in index.files
    ]
    by_stem: dict[str, list[str]] = {}
    for path in index.files if mentions else ():
        by_stem.setdefault(path.rpartition("/")[2].partition(".")[0], []).append(path)
    if "most recent call last" in text:
        mentions.reverse()
    places, frames = [], 0
    for name, line in list(dict.fromkeys(mentions))[:400]:
        found = _by_ending(by_stem.get(name.rpartition("/")[2].partition(".")[0], []), name)
        weight = 1.0
        if not found:
            found, line, weight = _by_module(by_stem, name), 0, 0.5
        elif line:  # the frame nearest to the failure counts most
            weight, frames = max(0.25, 0.75**frames), frames + 1
        places += [Place(path, line, weight / len(found)) for path in found if len(found) <= 4]
    return places


def _by_ending(paths: list[str], name: str) -> list[str]:
    parts = name.split("/")
    for start in range(max(0, len(parts) - 12), len(parts)):
        ending = "/".join(parts[start:])
        found = [path for path in paths if path == ending] or [
            path for path in paths if path.endswith("/" + ending)
        ]
        if found:
            foreign = "site-packages" in parts or "node_modules" in parts or "lib" in parts[:-2]
            return [] if foreign and start == len(parts) - 1 else found
    return []


def _by_module(by_stem: dict[str, list[str]], name: str) -> list[str]:
    parts = re.split(r"[./]", name)[:12]
    for end in range(len(parts), 1, -1):
        ending = "/" + "/".join(parts[:end])
        found = [
            path
            for path in by_stem.get(parts[end - 1], ())
            if ("/" + path.rpartition(".")[0]).endswith(ending)
        ]
        if found:
            return found
    return []
