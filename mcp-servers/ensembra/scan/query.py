"""Reads a request: its words and their weights, the names that it quotes, and the places that it points at."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ensembra.redact import redact
from ensembra.scan.index import Index
from ensembra.scan.words import split

_LONGEST = 40_000  # of a pasted log, the beginning and the end say the most
_TITLE = 3.0
_TOKEN = re.compile(r"\w+")
_PLACE = re.compile(r"([\w@+./\\-]+)(?:(?:\", line |:|\(| on line )(\d{1,7}))?")
_CODE_LIKE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")


class Place(NamedTuple):
    path: str
    line: int  # 0 if none was given
    weight: float


class Query(NamedTuple):
    weights: dict[str, float]  # by letter
    spelled: dict[str, str]  # by letter, as the request wrote it
    names: dict[str, float]  # the tokens that may name a symbol, and how surely
    places: list[Place]
    lines: list[str]  # the code of each line, for phrases
    known: float  # the share of its words that the project has


def read(index: Index, request: str, paths: Iterable[str] = ()) -> Query:
    import unicodedata

    text = request.strip()
    if len(text) > _LONGEST:
        text = text[: _LONGEST // 2] + "\n" + text[-_LONGEST // 2 :]
    text = redact(unicodedata.normalize("NFC", text))
    title_ends = len(text.partition("\n")[0][:300])
    counts: Counter[str] = Counter()
    titled, spelled = set(), {}
    names: dict[str, float] = {}
    for match in _TOKEN.finditer(text):
        token, in_title = match[0], match.start() < title_ends
        for number, word in enumerate(split(token)):
            counts[word] += 1
            titled.update([word] * in_title)
            if number == 0 or word not in spelled:
                spelled[word] = token if number == 0 else word
        sureness = _sureness(
            token, text[max(0, match.start() - 1) : match.start()], text[match.end() : match.end() + 1]
        )
        names[token] = max(names.get(token, 0), sureness * (2 if in_title else 1))
    letters = index.lexicon.letters
    known = [word for word in counts if word in letters]
    return Query(
        {letters[word]: 1 + math.log(counts[word]) + (_TITLE - 1) * (word in titled) for word in known},
        {letters[word]: spelled[word] for word in known},
        names,
        [*_places(index, text), *(Place(path, 0, 3.0) for name in paths for path in files_named(index, name)[:50])],
        [code for code in map(index.lexicon.code, dict.fromkeys(text.split("\n"))) if len(code) > 1],
        len(known) / max(1, len(counts)),
    )


def _sureness(token: str, before: str, after: str) -> float:
    if _CODE_LIKE.search(token) or before in ("`", ".") or after in ("`", "("):
        return 1.0
    return 0.6 if token[0].isupper() else 0.25


def files_named(index: Index, name: str) -> list[str]:
    """The files that a user means by a path, a folder, or the end of a path."""
    name = name.replace("\\", "/").removeprefix(index.root.replace("\\", "/") + "/").removeprefix("./").rstrip("/")
    if name in index.files:
        return [name]
    under = [path for path in index.files if name == "." or path.startswith(name + "/")]
    return under or [path for path in index.files if path.endswith("/" + name)]


def _places(index: Index, text: str) -> list[Place]:
    """Paths, frames of a stack trace and dotted module names. A frame may come from another machine."""
    mentions = [(m[1].replace("\\", "/").rstrip("./"), int(m[2] or 0)) for m in _PLACE.finditer(text)]
    mentions = [(name[-400:], line) for name, line in mentions if "." in name or "/" in name or name in index.files]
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
        found = [path for path in paths if path == ending] or [path for path in paths if path.endswith("/" + ending)]
        if found:
            foreign = "site-packages" in parts or "node_modules" in parts or "lib" in parts[:-2]
            return [] if foreign and start == len(parts) - 1 else found
    return []


def _by_module(by_stem: dict[str, list[str]], name: str) -> list[str]:
    parts = re.split(r"[./]", name)[:12]
    for end in range(len(parts), 1, -1):
        ending = "/" + "/".join(parts[:end])
        found = [path for path in by_stem.get(parts[end - 1], ()) if ("/" + path.rpartition(".")[0]).endswith(ending)]
        if found:
            return found
    return []
