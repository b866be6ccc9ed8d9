"""Tells a password that is a plain word without quotes from a variable or a type in its place."""

import re
from collections.abc import Iterator
from itertools import islice

from ensembra.redact.found import compiled, line_after, line_before, places_of
from ensembra.redact.names import Name
from ensembra.redact.searches.literals import (
    GUTTER,
    SAYS_PASSWORD,
    USUAL_WORD,
    holds_a_password,
    is_secret_string,
)

_WORD = r"[^\W_][\w-]*[!?]*"
_TYPE = (
    r"(?:[A-Z]\w*)?(?:Str|String|Text|Bytes|Type|Field|Schema|Input|Value|Data|Array|Buffer|Sequence"
    r"|Hash|Ref|Control|Element|View|Model|Mapped|Optional|Final|Var)[!?]?|Self|self|this|char|\w+_t"
    r"|(?i:u?int|float|bytes|bool(?:ean)?|double)\d{0,2}!?|Union|Callable|Annotated|Incomplete"
)
# As a chain of calls does on the next line, and unlike YAML's `.job:` and `...`.
_GOES_ON = rf"\r?\n{GUTTER}[ \t]{{0,80}}(?:\.\w(?![\w.-]{{0,80}}:)|[?&|][ .?&|>])"
_BEFORE_A_TYPE = r"(?:\bimport [\w{, ]*|\b(?:class|struct|interface) |\) -> |\w[\[<])$"
_LIKE_A_VARIABLE = r"_|^[a-z][a-z\d]*[A-Z]|^[A-Z][A-Z\d]*$|[a-z]\d$"
_SECTION = r'\[[\w .:/@"-]{1,100}\][ \t]{0,40}\r?\n'
_LINE_OF_CODE = r"(?m)^[^#;\n]*[,(){\[;]\r?$"
_AROUND = 2_000  # characters
_MOST_LOOKED_AT = 8  # of the places where a word stands


def is_plain_password(name: Name, word: re.Match[str], value: str, is_setting: bool) -> bool:
    """Returns whether the word after a name is its password.

    `is_setting` says that the line has the form of YAML or of a shell variable.
    """
    if not holds_a_password(name) or not re.fullmatch(_WORD, value) or re.fullmatch(_TYPE, value):
        return False
    is_translation = value.istitle() and value.isalpha() and re.search(SAYS_PASSWORD, value)
    if is_translation or compiled(_GOES_ON).match(word.string, word.end()):
        return False
    if re.fullmatch(USUAL_WORD, value) or not is_secret_string(name.telling, value, name):
        return False
    if value[0].isupper() and _is_used_as_a_type(value, word):
        return False
    if re.search(_LIKE_A_VARIABLE, value):
        return is_setting and not _is_used(value, word)
    return is_setting or not _is_used(value, word)


def _is_used(value: str, word: re.Match[str]) -> bool:
    """Returns whether a word also stands nearby as no setting's value, as a variable would."""
    for before, after in _surroundings(value, word):
        is_value = re.search(r"(?i)(?:[=:]|pass|password|pw)[ \t]*$", before[-20:])
        if not (is_value and re.match(r"\s*(?:[,}#]|$)|\s+;", after)):
            return True
    return False


def _is_used_as_a_type(value: str, word: re.Match[str]) -> bool:
    return any(re.search(_BEFORE_A_TYPE, before) for before, _ in _surroundings(value, word))


def _surroundings(value: str, word: re.Match[str]) -> Iterator[tuple[str, str]]:
    """Yields the line before and after each place nearby where the value stands as a whole word."""
    text = word.string
    reach = max(0, word.start() - _AROUND)
    for at, _ in islice(places_of([value], text[reach : word.end() + _AROUND]), _MOST_LOOKED_AT):
        before = line_before(text, reach + at)
        after = line_after(text, reach + at + len(value))
        if not re.search(r"\w", before[-1:] + after[:1]):
            yield before, after


def is_in_a_section(name: Name, text: str) -> bool:
    """Returns whether only settings stand between a name and a heading such as `[client]`."""
    reach = max(0, name.start - _AROUND)
    at = text.rfind("[", reach, name.start)
    heading = compiled(_SECTION).match(text, at) if at >= 0 else None
    if not heading or not compiled(rf"{GUTTER} ?").fullmatch(line_before(text, at)):
        return False
    return not re.search(_LINE_OF_CODE, text[heading.end() : name.start])
