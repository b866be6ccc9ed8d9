"""Lines that a newcomer should see: work left to do, warnings, and code that guards something."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ensembra.languages.patterns import ANY_COMMENT_MARK
from ensembra.pipeline.model.handover_facts import Todo
from ensembra.redact.found import places_of
from ensembra.scan.code.excerpts import around, enclosing, quoted
from ensembra.scan.handover.outlines import undocumented
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

_TODO_WORDS = ("TODO", "FIXME", "HACK", "XXX")
_TODO = re.compile(rf"{ANY_COMMENT_MARK}*@?((?:{'|'.join(_TODO_WORDS)})\b.*)")
_WARNING_WORDS = (
    *("warning", "careful", "caution", "beware", "important", "workaround", "hack", "must"),
    *("never", "deprecated", "legacy", "race", "in sync", "on purpose", "intentional"),
)
_GUARD_WORDS = (
    *("secret", "passw", "credential", "authoris", "authoriz", "authenticat", "permission"),
    *("csrf", "hmac", "jwt", "signature", "trust", "sanitis", "sanitiz", "redact", "escape"),
    *("safe_", "httponly", "samesite", "subprocess", "child_process", "pickle", "innerhtml"),
    *("__proto__", "new function"),
)


class Sign(NamedTuple):
    """What marks a line. Lines are lower-cased, which is much quicker than ignoring case."""

    pattern: str
    words: tuple[str, ...]  # a line that matches has one, and they are far quicker to find


WARNING = Sign(
    rf"(?:{ANY_COMMENT_MARK}|\"\"\"|\.\. ).*\b(?:{'|'.join(_WARNING_WORDS)}"
    r"|(?<![a-z] )(?:do not|don't)|thread.safe)",
    (*_WARNING_WORDS, "do not", "don't", "thread"),
)
GUARD = Sign(
    rf"{'|'.join(_GUARD_WORDS)}|e(?<!\we)(?:val|xec|xecute)\(", (*_GUARD_WORDS, "eval(", "exec")
)
TESTING = Sign(r"pytest|jest|mocha|\btests?\b", ("test", "jest", "mocha"))
_GUARDS_NOTHING = re.compile(r"\s*(?:#|//|from |import )|.{0,300}\brequire\(")

_MOST_FILES = 60
_MOST_IN_A_FILE = 5
_MOST_LINES = 5_000
_LONGEST_LINE = 300
_LONGEST_TODO_LINE = 500
_APART = 8  # lines, over which two signs get a passage each
_REACH = 3  # lines on each side of the one after the sign


def holding(index: Index, words: Iterable[str], paths: list[str]) -> list[str]:
    """Returns those of `paths` that may have one of the words, in their order."""
    found = {path for word in words for path in index.mentioning(word, paths)}
    return [path for path in paths if path in found]


def todos(index: Index, paths: list[str]) -> Iterator[Todo]:
    """Yields the place and the raw text of each."""
    code = [
        path for path in paths if index.files[path].kind not in (exclusions.DOC, exclusions.CONFIG)
    ]
    for path in holding(index, _TODO_WORDS, code):
        for number, line in _lines_holding(_TODO_WORDS, index.text(path)):
            if found := _TODO.search(line[:_LONGEST_TODO_LINE]):
                yield f"{path}:{number}", found[1].removesuffix("*/").removesuffix("-->")


def _lines_holding(words: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """Yields each line that has one of the words, with its number, and looks at no other."""
    number = 1
    end = 0
    for at, _ in sorted(places_of(words, text)):
        if at < end:
            continue
        number += text.count("\n", end, at)
        start = text.rfind("\n", 0, at) + 1
        end = text.find("\n", at)
        if end < 0:
            end = len(text)
        yield number, text[start:end]


def passages(index: Index, paths: list[str], sign: Sign) -> Iterator[str]:
    """Yields a few passages with the sign from each file, under the headings that hold them."""
    for path in paths[:_MOST_FILES]:
        lines = index.lines(path)
        chosen = _first_apart(_lines_with(sign, lines[:_MOST_LINES]))
        if not chosen:
            continue
        spans = []
        for number in chosen:
            spans.append(around(lines, number + 1, _REACH))
            holders = enclosing(path, lines, index.symbols(path), number)
            spans += [(holder.line, holder.line) for holder in holders]
        yield f"{path}\n{quoted(lines, spans)}"


def _lines_with(sign: Sign, lines: list[str]) -> list[int]:
    """Returns the numbers of the lines that have the sign. A guard counts only in code."""
    if sign is GUARD:
        lines = undocumented(lines)
    likely = _lines_holding(sign.words, "\n".join(lines).lower())
    numbers = [number for number, line in likely if re.search(sign.pattern, line[:_LONGEST_LINE])]
    if sign is GUARD:
        return [number for number in numbers if not _GUARDS_NOTHING.match(lines[number - 1])]
    return numbers


def _first_apart(numbers: list[int]) -> list[int]:
    """Returns the first few of the lines, none of them near another."""
    chosen: list[int] = []
    for number in numbers:
        if len(chosen) == _MOST_IN_A_FILE:
            break
        if all(abs(number - other) > _APART for other in chosen):
            chosen.append(number)
    return chosen
