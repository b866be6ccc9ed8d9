"""Text as a row of words and operators, in which the parts of a quote can be found in order."""

from __future__ import annotations

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from ensembra.redact import without_placeholders
from ensembra.text import printable

# Scripts without spaces count letter by letter. Semicolons and commas only part the others, so that
# a list may be laid out in any way.
_TOKEN = r"[^\W\u0e00-\u0e7f\u3040-\u9fff]+|[=!]==|[<>=!]=|&&|\|\||[^\s;,]"
_ENTITY = r"&(?:amp;){0,3}(?:[a-z]{2,6}|#\d{1,6}|#x[0-9a-fA-F]{1,5});"
_PLAIN_FORMS = {
    **dict.fromkeys("'`‘’‚“”„«»", '"'),
    **dict.fromkeys("‐‑–—−", "-"),
    **dict.fromkeys("\\\u200b\u200c\u200d\ufeff", ""),
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "→": "->",
    "⇒": "=>",
}
_BRACKETS = " (){}[]"
_NEGATIONS = ("!", "not", "~")
_MOST_OCCURRENCES = 1_000  # on each side of the given line
_MOST_STEPS = 10_000  # in all the searches of one text for parts in order
_MOST_CHOICES = 50  # of where the next part may stand
_MOST_LINES_SKIPPED = {"lines": 40, "anything": 150}


class Part(NamedTuple):
    """A stretch of a quote that must be found as it is."""

    tokens: str
    # What the quote may have left out before it: whole lines at a line break, or anything at an
    # ellipsis.
    gap: Literal["lines", "anything"] = "lines"
    is_cut: bool = False  # whether an ellipsis may have cut its last word


def unescaped(text: str) -> str:
    """Returns the text without HTML entities, `\\u` escapes and variant forms of letters."""
    text = re.sub(_ENTITY, lambda found: _character(found[0]), text)
    text = re.sub(r"(?<!\\)\\+u(00[2-7][0-9a-fA-F])", lambda found: chr(int(found[1], 16)), text)
    return unicodedata.normalize("NFKC", printable(text))


def _character(entity: str) -> str:
    return html.unescape(re.sub(r"^&(?:amp;)+(?=.)", "&", entity)).replace("\n", " ")


def tokens(text: str) -> list[str]:
    """Returns each line's words and operators, with a space after each one."""
    plain = re.sub(r"(?<!\\)\\+[nrt]", " ", unescaped(without_placeholders(text)))
    for form, replacement in _PLAIN_FORMS.items():
        plain = plain.replace(form, replacement)
    token = re.compile(_TOKEN)
    return [" ".join([*token.findall(line), ""]) for line in plain.split("\n")]


def is_only_brackets(text: str) -> bool:
    return not text.strip(_BRACKETS)


class Text:
    """The tokens of some lines. Lines are counted from 0 here."""

    def __init__(self, text: str) -> None:
        self.lines = tokens(text)
        self._starts = list(accumulate(map(len, self.lines), initial=1))
        self._whole = " " + "".join(self.lines)
        self._steps = 0

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def lines_of(self, start: int, part: Part) -> range:
        # A mark that opens the quote may have been matched by one that ends the line above.
        opening = len(part.tokens) - len(part.tokens.lstrip('" ') or part.tokens)
        return range(self.line_at(start + opening), self.line_at(start + len(part.tokens) - 2) + 1)

    def before(self, offset: int) -> str:
        """Returns what stands before an offset on its line, or the end of that if it is long."""
        return self._whole[max(self._starts[self.line_at(offset)], offset - 80) : offset].strip()

    def around(self, part: Part, line: int) -> Iterator[int]:
        """Yields the offsets of the occurrences that are nearest to a line."""
        middle = self._starts[min(max(line, 0), len(self.lines))]
        yield from islice(self._occurrences(part, middle, len(self._whole)), _MOST_OCCURRENCES)
        end = middle + len(part.tokens) - 1
        for _ in range(_MOST_OCCURRENCES):
            found = self._whole.rfind(f" {part.tokens}", 0, end)
            if found < 0:
                return
            if not self._drops_a_negation(found + 1, part):
                yield found + 1
            end = found + 1

    def in_order(self, parts: Sequence[Part]) -> list[list[int]]:
        """Returns the offsets of all the parts, for each place where they follow each other."""
        tried: set[tuple[int, int]] = set()

        def rest(index: int, start: int) -> list[int] | None:
            if index == len(parts) - 1:
                return [start]
            for following in self._after(start, parts[index], parts[index + 1]):
                if (index + 1, following) not in tried:
                    tried.add((index + 1, following))
                    found = rest(index + 1, following)
                    if found:
                        return [start, *found]
            return None

        by_end = {}  # of those that end alike, the last to start leaves out the least
        for start in islice(self._occurrences(parts[0], 1, len(self._whole)), _MOST_OCCURRENCES):
            found = rest(0, start)
            if found:
                tried.difference_update(enumerate(found))
                by_end[found[-1]] = found
        return list(by_end.values())

    def _after(self, start: int, part: Part, following: Part) -> Iterator[int]:
        """Yields the offsets at which the following part may go on."""
        end = self._whole.index(" ", start + len(part.tokens) - 1) + 1
        line = self.line_at(end - 1)
        last = min(line + 1 + _MOST_LINES_SKIPPED[following.gap], len(self.lines))
        ends_its_line = is_only_brackets(self._whole[end : self._starts[line + 1]])
        if following.gap == "lines" and not ends_its_line:
            last = line + 1
        limit = self._starts[last] + len(following.tokens)
        for offset in islice(self._occurrences(following, end, limit), _MOST_CHOICES):
            self._steps += 1
            if self._steps > _MOST_STEPS:
                return
            is_next = is_only_brackets(self._whole[end:offset])
            skips_whole_lines = ends_its_line and is_only_brackets(self.before(offset))
            if following.gap == "anything" or is_next or skips_whole_lines:
                yield offset

    def _occurrences(self, part: Part, start: int, end: int) -> Iterator[int]:
        wanted = f" {part.tokens.rstrip()}" if part.is_cut else f" {part.tokens}"
        found = self._whole.find(wanted, start - 1, end)
        while found >= 0:
            if not self._drops_a_negation(found + 1, part):
                yield found + 1
            found = self._whole.find(wanted, found + len(wanted) - 1, end)

    def _drops_a_negation(self, start: int, part: Part) -> bool:
        """Returns whether the part is all of a line except the negation with which that starts."""
        if self.before(start) not in _NEGATIONS:
            return False
        line_end = self._starts[self.line_at(start) + 1]
        return is_only_brackets(self._whole[start + len(part.tokens) : line_end])
