"""Lines that a newcomer should see: work left to do, warnings from the authors, and code that guards something."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ensembra.scan.code.excerpts import around, enclosing, quoted
from ensembra.scan.context.outlines import undocumented
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

_TODO_WORDS = ("TODO", "FIXME", "HACK", "XXX")
_COMMENT = r"(?:^|\s)(?:#|//|/?\*|--|<!--){1,3}\s"
_TODO = re.compile(rf"{_COMMENT}*@?((?:{'|'.join(_TODO_WORDS)})\b.*)")
# Signs are sought in lower-cased lines, which is several times quicker than ignoring case.
WARNING = re.compile(
    rf"(?:{_COMMENT}|\"\"\"|\.\. ).*\b(?:warning|careful|caution|beware|important|workaround|hack|must|never"
    r"|(?<![a-z] )(?:do not|don't)|deprecated|legacy|race|thread.safe|in sync|on purpose|intentional)"
)
GUARD = re.compile(
    r"secret|passw|credential|authori[sz]|authenticat|permission|csrf|hmac|jwt|signature|trust|saniti[sz]|redact"
    r"|escape|safe_|httponly|samesite|subprocess|child_process|pickle|innerhtml|__proto__|new function"
    r"|e(?<!\we)(?:val|xec|xecute)\("
)
_GUARDS_NOTHING = re.compile(r"\s*(?:#|//|from |import )|.{0,300}\brequire\(")
_FILES, _IN_A_FILE = 60, 5


def holding(index: Index, words: Iterable[str], paths: list[str]) -> list[str]:
    """Those of `paths` that may have one of the words, in their order."""
    found = {path for word in words for path in index.mentioning(word, paths)}
    return [path for path in paths if path in found]


def todos(index: Index, paths: list[str]) -> Iterator[tuple[str, str]]:
    """The place and the raw text of each."""
    code = [
        path for path in paths if index.files[path].kind not in (exclusions.DOC, exclusions.CONFIG)
    ]
    for path in holding(index, _TODO_WORDS, code):
        text = index.text(path)
        for number, line in (
            enumerate(text.split("\n"), 1) if any(word in text for word in _TODO_WORDS) else ()
        ):
            found = any(word in line for word in _TODO_WORDS) and _TODO.search(line[:500])
            if found:
                yield f"{path}:{number}", found[1].removesuffix("*/").removesuffix("-->")


def passages(index: Index, paths: list[str], sign: re.Pattern[str]) -> Iterator[str]:
    """Around the sign, a few from each file, under the first line of the definition that holds them."""
    for path in paths[:_FILES]:
        lines = index.lines(path)
        searched = undocumented(lines[:5_000]) if sign is GUARD else lines[:5_000]
        numbers = [
            number for number, line in enumerate(searched, 1) if sign.search(line[:300].lower())
        ]
        numbers = [
            number
            for number in numbers
            if sign is not GUARD or not _GUARDS_NOTHING.match(searched[number - 1])
        ]
        # Where the sign comes several times in a row, it is what the code is about.
        numbers.sort(key=lambda number: -sum(abs(number - other) < 6 for other in numbers[:200]))
        chosen: list[int] = []
        for number in numbers:
            if len(chosen) < _IN_A_FILE and all(abs(number - other) > 8 for other in chosen):
                chosen.append(number)
        holders = [
            s.line for number in chosen for s in enclosing(path, lines, index.symbols(path), number)
        ]
        spans = [
            *(around(lines, number + 1, 3) for number in chosen),
            *((line, line) for line in holders),
        ]
        if chosen:
            yield f"{path}\n{quoted(lines, spans)}"
