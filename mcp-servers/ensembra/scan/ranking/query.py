"""Reads a request: its words and their weights, the names that it quotes, and its places."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ensembra.redact import redact
from ensembra.scan.index.index import Index
from ensembra.scan.index.lexicon import Lexicon
from ensembra.scan.index.words import split, whole, words
from ensembra.scan.ranking.places import Place, places_in

_Value = TypeVar("_Value")

GIVEN = 15.0  # the weight of a path that was given apart from the request; those are ranked first
_MOST_FILES_PER_GIVEN_PATH = 50
_LONGEST_REQUEST = 40_000
_LONGEST_TITLE = 300

# The weight of a word that the request has only by joining others.
_JOINED = 0.7
_JOINED_IN_TITLE = 1
# Factors of the weight of a word that it has as such.
_IN_BACKTICKS = 1.5
_ONLY_IN_NAMES = 0.7  # `getUser` is counted whole, and again in parts
_AS_BOILERPLATE = 0.3
# How surely a token names a symbol.
_WRITTEN_AS_CODE = 1.0
_CAPITALISED = 0.6
_PLAIN_WORD = 0.25
_ERROR_NAME = 0.15  # a symptom: the fault is seldom where it is defined
_TITLE_FACTOR = 2

# Every report has these words and little code does, so their rarity would mislead.
BOILERPLATE = frozenset(
    words(
        "add allow support fix bug issue problem crash fail wrong incorrect correct properly "
        "unexpected expected actual behavior behaviour work broken break cause happen occur seem "
        "think like want need try use using get give make see show example description reproduce "
        "steps version following instead currently possible improve better missing result raise "
        "throw return error exception new one two all same different still even always never "
        "something way case good proposed suggest feature last modified github com https www org"
    )
)
# These are searched for, but never given as a reason.
_SAYING_LITTLE = BOILERPLATE.union(
    words(
        "let per out off up down over under via every either else ever much many where whether "
        "within without since until unless before between already really rather maybe must etc "
        "yet thing"
    )
)
# A frame is followed to its file. Its words belong to whatever the failure passed through.
_FRAME = re.compile(r'(?m)^[ \t]{0,20}(?:File "[^\n]*\n[^\n]*|at [^\n]{1,400}:\d[^\n]*)')
_TOKEN = re.compile(r"\w+")
_QUOTED = re.compile(r"`([^`\n]{1,200})`")
_CODE_LIKE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")


class Query(NamedTuple):
    """A request in the project's terms. A word is given as its character in the lexicon."""

    weights: dict[str, float]  # by word
    title: set[str]  # the words of its first line
    spelled: dict[str, str]  # by word, how the request wrote it
    shown: dict[str, str]  # those of them that are worth giving as a reason
    names: dict[str, float]  # the tokens that may name a symbol, and how surely
    places: list[Place]
    lines: list[str]  # each line, encoded, for phrases
    telling: list[str]  # each word that is no boilerplate; "" for one that the project lacks


def read_query(index: Index, request: str, paths: Iterable[str] = ()) -> Query:
    lexicon = index.lexicon
    text = _tidied(request)
    title = text.partition("\n")[0][:_LONGEST_TITLE]
    prose = _FRAME.sub("", text)
    counts = Counter(words(prose) or words(text))
    weights = _by_character(lexicon, _weights(counts, title, prose))
    title_words = {lexicon.get(word, "") for word in [*words(title), *_joined_pairs(title)]}
    spellings = _spellings(text)
    encoded_lines = map(lexicon.encode, dict.fromkeys(text.split("\n")))
    return Query(
        weights=weights,
        title=weights.keys() & title_words,
        spelled=_by_character(lexicon, spellings, leave_out=BOILERPLATE),
        shown=_by_character(lexicon, spellings, leave_out=_SAYING_LITTLE),
        names=_names(text, len(title)),
        places=places_in(index, text) + _given_places(index, paths),
        lines=[line for line in encoded_lines if len(line) > 1],
        telling=[lexicon.get(word, "") for word in counts if word not in BOILERPLATE],
    )


def _tidied(request: str) -> str:
    text = request.replace("\r\n", "\n").strip("\ufeff \t\n")
    if len(text) > _LONGEST_REQUEST:  # of a pasted log, the beginning and the end say the most
        half = _LONGEST_REQUEST // 2
        text = text[:half] + "\n" + text[-half:]
    return redact(unicodedata.normalize("NFC", text))


def _by_character(
    lexicon: Lexicon, by_word: dict[str, _Value], leave_out: frozenset[str] = frozenset()
) -> dict[str, _Value]:
    """Returns the entries of the words that the project has, each under its character."""
    return {
        lexicon[word]: value
        for word, value in by_word.items()
        if word in lexicon and word not in leave_out
    }


def _spellings(text: str) -> dict[str, str]:
    """Returns, by word, the first token of the text that is that word as a whole."""
    spellings = {}
    for token in reversed(_TOKEN.findall(text)):
        token_words = split(token)
        if token_words:
            spellings[token_words[0]] = token
    return spellings


def _weights(counts: Counter[str], title: str, prose: str) -> dict[str, float]:
    """Returns each word's weight in the request, before its rarity in the project is counted."""
    in_title = set(words(title))
    in_backticks = set(words(" ".join(_QUOTED.findall(prose))))
    split_tokens = map(split, set(_TOKEN.findall(prose)))
    standing_alone = {found[0] for found in split_tokens if len(found) == 1}
    hyphenated = dict.fromkeys(re.findall(r"\w[\w-]*", prose))
    split_names = [split(name.replace("-", "_")) for name in hyphenated]
    in_names = in_backticks.union(*(found for found in split_names if len(found) > 1))

    # `--dry-run` and "query set" may be written `dryRun` and `QuerySet`.
    whole_names = [found[0] for found in split_names if found]
    weights = dict.fromkeys([*whole_names, *_joined_pairs(prose)], _JOINED)
    weights.update(dict.fromkeys(_joined_pairs(title), _JOINED_IN_TITLE))
    for word, count in counts.items():
        weight = 1 + math.log(count)
        if word in in_title:
            weight += 1
        if word in in_backticks:
            weight *= _IN_BACKTICKS
        if word not in standing_alone:
            weight *= _ONLY_IN_NAMES
        if word in BOILERPLATE and word not in in_names:
            weight *= _AS_BOILERPLATE
        weights[word] = weight
    return weights


def _joined_pairs(text: str) -> list[str]:
    """Returns the word that each two neighbouring tokens would be as one name."""
    tokens = _TOKEN.findall(text)
    return [whole(first + second) for first, second in zip(tokens, tokens[1:])]


def _names(text: str, title_length: int) -> dict[str, float]:
    """Returns, by token, how surely it names a symbol."""
    names: dict[str, float] = {}
    for match in _TOKEN.finditer(text):
        token = match[0]
        start, end = match.span()
        sureness = _sureness(token, text[max(0, start - 1) : start], text[end : end + 1])
        if start < title_length:
            sureness *= _TITLE_FACTOR
        names[token] = max(names.get(token, 0), sureness)
    return names


def _sureness(token: str, before: str, after: str) -> float:
    if token.endswith(("Error", "Exception", "Warning")):
        return _ERROR_NAME
    if _CODE_LIKE.search(token) or before in ("`", ".") or after in ("`", "("):
        return _WRITTEN_AS_CODE
    return _CAPITALISED if token[0].isupper() else _PLAIN_WORD


def _given_places(index: Index, names: Iterable[str]) -> list[Place]:
    places = []
    for name in names:
        paths = files_named(index, name)[:_MOST_FILES_PER_GIVEN_PATH]
        places += [Place(path, 0, GIVEN) for path in paths]
    return places


def files_named(index: Index, name: str) -> list[str]:
    """Returns the files that a user means by a path, a folder, or the end of a path."""
    root = index.root.replace("\\", "/")
    name = name.replace("\\", "/").removeprefix(f"{root}/").removeprefix("./").rstrip("/")
    if name in index.files:
        return [name]
    under = [path for path in index.files if name == "." or path.startswith(f"{name}/")]
    return under or [path for path in index.files if path.endswith(f"/{name}")]
