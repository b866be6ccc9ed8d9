"""Lines that a newcomer should see: work left to do, warnings, and code that guards something."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ensembra.languages.patterns import ANY_COMMENT_MARK
from ensembra.pipeline.model.handover_facts import Todo
from ensembra.scan.code.excerpts import around, enclosing, quoted
from ensembra.scan.handover.outlines import undocumented
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

_TODO_WORDS = ("TODO", "FIXME", "HACK", "XXX")
_TODO = re.compile(rf"{ANY_COMMENT_MARK}*@?((?:{'|'.join(_TODO_WORDS)})\b.*)")
# Signs are sought in lower-cased lines, which is several times quicker than ignoring case.
WARNING = re.compile(
    rf"(?:{ANY_COMMENT_MARK}|\"\"\"|\.\. ).*\b(?:warning|careful|caution|beware|important"
    r"|workaround|hack|must|never|(?<![a-z] )(?:do not|don't)|deprecated|legacy|race|thread.safe"
    r"|in sync|on purpose|intentional)"
)
GUARD = re.compile(
    r"secret|passw|credential|authori[sz]|authenticat|permission|csrf|hmac|jwt|signature|trust"
    r"|saniti[sz]|redact|escape|safe_|httponly|samesite|subprocess|child_process|pickle|innerhtml"
    r"|__proto__|new function|e(?<!\we)(?:val|xec|xecute)\("
)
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
        text = index.text(path)
        if not _has_todo_word(text):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if _has_todo_word(line) and (found := _TODO.search(line[:_LONGEST_TODO_LINE])):
                yield f"{path}:{number}", found[1].removesuffix("*/").removesuffix("-->")


def _has_todo_word(text: str) -> bool:
    return any(word in text for word in _TODO_WORDS)


def passages(index: Index, paths: list[str], sign: re.Pattern[str]) -> Iterator[str]:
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


def _lines_with(sign: re.Pattern[str], lines: list[str]) -> list[int]:
    """Returns the numbers of the lines that have the sign. A guard counts only in code."""
    if sign is GUARD:
        lines = undocumented(lines)
    numbers = [
        number for number, line in enumerate(lines, 1) if sign.search(line[:_LONGEST_LINE].lower())
    ]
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
