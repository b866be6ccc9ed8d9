"""Takes off what a model puts around a quote, and splits it where the model left something out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ensembra.evidence.diffs.quoting.matching import Part, is_only_brackets, tokens, unescaped

_LINE_BREAK = r"(?<!\\)(?:\\{1,4}r)?\\{1,4}n|<br ?/?>|[⏎↵]"
_FENCED = r"(?s)(?:```|~~~)[\w+#-]{0,20}[ \t]*\n(.*?)\n?[ \t]{0,40}(?:```|~~~|$)"
_WRAPPED = r"(?s)(?:`{1,3}|[\"'“‘«*_]|<code>)(.+?)(?:`{1,3}|[\"'”’»*_]|</code>)\.?"
_EMPHASIS = r"\*\*(?=[^\s*])([^\n]{1,300}?)(?<=[^\s*])\*\*"
_DIFF_HEADING = r"@@|diff --git |(?:---|\+\+\+) (?:[ab]/|/dev/null)|\\ No newline"
_LINE_NUMBER = (
    r"^\s{0,12}(?:L?\d*\s{0,4}[|│→]|\d+\t"
    r"|(?:[\w./-]{1,200}\.\w+:|L|[Ll]ines? )?\d+(?:-\d+)?:(?:\d+:)?)"
)
_BARE_NUMBER = r"^\s{0,12}(?:\d+[.)]?(?= )|>(?= ))"
_LINE_NOTE = r"\s[(\[](?:at |on )?(?:lines? |L|[\w./-]{1,200}:)\d+(?:-\d+)?[)\]]\s*$"
_PROSE_BEFORE = r"(?:[A-Z][a-z]*|added|removed|old|new)(?: [\w./`'()-]{1,80},?){0,12}:\s"
_PROSE = r"[\w\s.,:'/()-]*"
_DOTS = r"(?:\.{3,6}|\. \. \.|[⋮⋯]|(?<!\S)\.\.(?!\S))"
_OMISSION = r"(?i:snip|omitted|truncated|elided|unchanged|redacted)"
_ELLIPSIS = (
    rf"(?m)^[ \t]{{0,80}}(?:#|//|--)[^\n]{{0,80}}?{_DOTS}[^\n]{{0,80}}$"
    rf"|(?:/\*|<!--) ?{_DOTS}[^\n]{{0,80}}?(?:\*/|-->)"
    rf"|(?<!\S)[\[(<]{_DOTS}[\])>]|\[{_DOTS}\]"
    rf"|[\[<][\w .]{{0,30}}{_OMISSION}[\w :.]{{0,30}}[\]>]|\*{{3,40}}"
    rf"|{_DOTS} ?\(?(?:\d+ (?:more )?lines|rest of)[\w ]{{0,40}}\)?|{_DOTS}"
)
_STRING = r"\"(?:[^\"\\\n]|\\.){0,300}\"|(?<!\w)'(?:[^'\\\n]|\\.){0,300}'"
_COMMENT = r"(?<!\S)(?:#(?!\S)|<--|←|<!--).*|/\*.{0,300}?\*/"
_SLASH_COMMENT = r"|(?<![:\w])//.*"
_DASH_COMMENT = r"|(?<!\S)-- .*"
_MARGIN = r"[ \t]{0,80}(?:#+|//[/!]?|/?\*+|--|>)(?!\S)"


class Reading(NamedTuple):
    """One way to understand a quote."""

    text: str
    side: Literal["new", "old", "either"] = "either"
    removed: str = ""  # the old side, if the quote gives both; that must be true as well
    # If the start of the quote was taken off, what must not stand before the rest in the code.
    # There the start would be a changed word or operator, and no decoration.
    not_after: str = ""


def readings(quote: str) -> Iterator[Reading]:
    """Yields the quote as given, and then with more and more taken off."""
    yield Reading(quote)
    plain = unescaped(quote)
    # A literal `\n` may part the quote's lines, or be the code's own.
    for text in dict.fromkeys([plain, re.sub(_LINE_BREAK, "\n", plain)]):
        yield from _unwrapped_readings(text.strip("\n"))


def _unwrapped_readings(text: str) -> Iterator[Reading]:
    """Yields the readings of what is inside a fence, emphasis, quotation marks or a sentence."""
    fenced = re.search(_FENCED, text)
    if fenced:
        text = fenced[1]
    for variant in dict.fromkeys([text, re.sub(_EMPHASIS, r"\1", text)]):
        yield from _line_readings(variant)
        bare = re.sub(_LINE_NOTE, "", variant.strip())
        wrapped = re.fullmatch(_WRAPPED, bare)
        yield from _line_readings(wrapped[1] if wrapped else bare)
        yield from _prose_readings(bare)


def _line_readings(text: str) -> Iterator[Reading]:
    """Yields the lines as they are, without their numbers, and as part of a diff."""
    yield Reading(text)
    given = [line for line in text.split("\n") if not re.match(_DIFF_HEADING, line)]
    lines = [re.sub(_LINE_NUMBER, "", line) for line in given]
    yield Reading("\n".join(lines), not_after=r"^(?:\d+ :|\d* ?\|)$")
    yield from _diff_readings(lines)
    yield from _diff_readings([line.lstrip() for line in lines])
    yield Reading("\n".join(re.sub(_BARE_NUMBER, "", line) for line in given), not_after=".")


def _diff_readings(lines: list[str]) -> Iterator[Reading]:
    markers = [line[:1] for line in lines]
    bare = [
        re.sub(_LINE_NUMBER, "", line[1:]) if line[:1] in ("+", "-") else line for line in lines
    ]
    new = "\n".join(line for line, marker in zip(bare, markers) if marker != "-")
    old = "\n".join(line for line, marker in zip(bare, markers) if marker != "+")
    sign = r"^[-+]$"
    if "+" in markers and "-" in markers:
        yield Reading(new, "new", old, sign)
    elif "+" in markers:
        yield Reading(new, "new", not_after=sign)
    elif "-" in markers:
        yield Reading(old, "old", not_after=sign)
        if all(line.startswith("- ") for line in lines):  # a list in Markdown
            yield Reading("\n".join(bare), not_after=".")


def _prose_readings(text: str) -> Iterator[Reading]:
    """Yields the code that a sentence introduces, or holds between backticks."""
    before = re.match(_PROSE_BEFORE, text)
    if before:
        # One word and a colon could as well be a wrong key in front of a true value.
        not_after = ":$" if " " in before[0].strip() else "."
        for reading in _line_readings(text[before.end() :]):
            yield reading._replace(not_after=not_after)
    pieces = text.split("`")
    code = pieces[1::2]
    is_paired = text.count("`") % 2 == 0
    if code and is_paired and all(re.fullmatch(_PROSE, prose) for prose in pieces[::2]):
        yield Reading(" ... ".join(code), not_after='"$')


def parts(text: str) -> list[Part]:
    """Returns the stretches between line breaks and ellipses, apart from mere brackets."""
    found = []
    passages = re.split(_ELLIPSIS, text)
    for number, passage in enumerate(passages, 1):
        lines = [line for line in tokens(passage.replace(";", "\n")) if not is_only_brackets(line)]
        stretch = [Part(line) for line in lines]
        if stretch:
            stretch[0] = stretch[0]._replace(gap="anything")
            is_cut = number < len(passages) and re.match(r"[\w\\]", passage[-1]) is not None
            stretch[-1] = stretch[-1]._replace(is_cut=is_cut)
        found += stretch
    return found


def comment_pattern(code: str) -> str:
    """Returns a pattern for the comments of this code, whose language is not known."""
    pattern = _COMMENT
    is_python = re.search(r"(?m)^[ \t]{0,40}(?:def \w+\(|from [\w.]+ import |import \w+$)", code)
    if not is_python:  # there it divides
        pattern += _SLASH_COMMENT
    if re.search(r"(?m)^[ \t]{0,40}(?:-- |SELECT |CREATE |ALTER |UPDATE |DELETE )", code):
        pattern += _DASH_COMMENT
    return pattern


def without_comments(text: str, pattern: str) -> str:
    return re.sub(f"({_STRING})|{pattern}", lambda found: found[1] or "", text)


def without_margins(text: str) -> str:
    """Returns the text with each comment's later lines unmarked, as a model joins them."""
    lines = []
    in_comment = False
    for line in text.split("\n"):
        margin = re.match(_MARGIN, line)
        lines.append(line[margin.end() :] if margin and in_comment else line)
        in_comment = margin is not None
    return "\n".join(lines)
