"""Finds values by the name that they are given, in any language and on neighbouring lines."""

import re
from collections.abc import Iterator

from ensembra.redact import values
from ensembra.redact.found import (
    HIDDEN,
    REACH,
    SURE,
    UNSURE,
    Found,
    Lowered,
    compiled,
    line_after,
    line_before,
)
from ensembra.redact.names import Name, Telling, names_in
from ensembra.redact.searches.literals import GUTTER, STRING, is_secret_string
from ensembra.redact.searches.phrases import PHRASE, is_secret_phrase, takes_a_phrase
from ensembra.redact.searches.unquoted import bare_value, next_word

_CLOSER = r"(?:\\?[\"'`]|\*\*)?(?:\]|\[\d{0,4}\])?"
_TYPE = r"(?:\??: ?[&\w][\w.&' |?<>\[\]]{0,40}?| (?:string|[Aa]s String))?"
_OPERATOR = r"=>|[=!]==?|(?::|\?\??|\|\|)?=|<-"
_OPENS_A_BLOCK = r"[>|][-+]?|<<[-~]?\w+|\"{3}|[\\(\[]"
_BREAK = rf"(?:{_OPENS_A_BLOCK})?\r?\n{GUTTER}(?:[ \t]{{1,80}}(?:- )?|(?<=\"{{3}}\n))"
_SIGN = (
    rf"{_CLOSER}(?P<sign>{_TYPE}[ \t]{{0,40}}(?:{_OPERATOR})|[ \t]{{0,40}}:(?!:)(?:\*\*)?)"
    rf"(?P<space>[ \t]{{0,40}})(?P<wrapped>{_BREAK})?"
)
_ELEMENT = r"[\"']?>\s{0,40}(?:<!\[CDATA\[)?([^\s<]{1,2000}?)(?:\]\]>)?\s{0,40}</"
_TAKES_NAME_AND_VALUE = r"(?i)(?:define|env|put|set|header|property|fetch|\.get)\w*\( ?.$"
# A name and a string with no sign between them: a setter, a pair of arguments, a directive.
_BESIDE = (
    rf"(?:{_CLOSER}(?:,\s{{0,40}}(?:default(?:_?[vV]alue)? ?[=:] ?)?|\)? ?(?:\|\||\?\?|\?:|or) ?)"
    rf"|(?:\.equals)?\(|[ \t]{{1,40}}(?:is )?)(?:<<)?{STRING}"
)
_FALLBACK = r"(?:\|\||\?\?|\?:|\bor|orElse\(|unwrap_or\(|[A-Z_]{4}[\"'](?:,|\) \{)) ?$"
_CONVERSION = r"(?:<<|\[|(?:new )?[\w.:\[\]]*(?i:bytes?|string|str|from|secret|encode|some)\()+"
_FIELD = r"(?i:value|default(?:_?value)?|val|string|content)"
_VALUE_FIELD = (
    rf"(?m)(?<![A-Za-z_.]){_FIELD}(?:[\"']? {{0,20}}[:=][ \t]{{0,20}}|>)"
    rf"(?:{STRING}|(?P<bare>[^\s<\"'][^\s<]{{3,{REACH}}})(?=\r?$|<| #))"
)
_NAME_FIELD = r"(?:name|key|variable|\bid)[\"']?[ \t]*[:=> ][ \t]*[\"']?(?:[\w/:]*[:/])?$"
_NEXT_RECORD = r"(?i)\b(?:name|key|variable)\b[\"']? ?[:=> ] ?\S|\}|/>|\n\s*- "
_OF_A_DIGEST = r"(?i)(?:hash|checksum|digest|sha\d+)(?:ed)?[_/.-]?(?:secret|password)s?$"
_NEXT_ITEM = rf",(?:[ \t]{{0,40}}\r?\n{GUTTER})?[ \t]{{0,80}}{STRING}(?! ?(?:=>|:))"
# Angular's `#name="directive"`. Only known directives count, as `#` also comments a setting out.
_DIRECTIVE = (
    r"=([\"'])(?:ng(?:Model(?:Group)?|Form|bTooltip|bPopover)"
    r"|mat(?:Input|FormField|Select|Autocomplete|Menu|Tooltip))\1"
)
_MOST_ITEMS = 50
_SHORTEST_SURE = 16


def assigned_secrets(text: str, lower: Lowered) -> Iterator[Found]:
    covered = 0
    for name in names_in(text, lower):
        if name.start < covered:
            continue
        for start, end in _spans_for(name, text):
            covered = max(covered, end)
            yield _rated(name, start, end, text)
            if "[" in text[name.end : start][:REACH].rpartition("]")[2]:
                for item in _further_items(name, text, end + 1):
                    covered = max(covered, item.end)
                    yield item


def _further_items(name: Name, text: str, at: int) -> Iterator[Found]:
    """Yields the rest of a list whose first item is a secret, as when keys are rotated."""
    for _ in range(_MOST_ITEMS):
        item = compiled(_NEXT_ITEM).match(text, at)
        if not item:
            return
        at = item.end()
        if is_secret_string(min(name.telling, Telling.SOME), item["string"], name):
            yield Found(*item.span("string"), "hard-coded secret", HIDDEN)


def _rated(name: Name, start: int, end: int, text: str) -> Found:
    value = text[start:end]
    before = text[max(0, name.start - 20) : name.end]
    kind = "hard-coded password" if re.search("(?i)pass|pw", name.text) else "hard-coded secret"
    if values.is_stand_in(value):
        return Found(start, end, kind, HIDDEN)
    is_hash = re.match(r"\$\w{1,9}\$|[A-Z]{2,3}[\[(]|pbkdf2|\{\w+\}|encrypted:|Ag[A-C]", value)
    is_digest = values.is_hex(value) and re.search(_OF_A_DIGEST, before)
    is_random = values.is_generated(value, _SHORTEST_SURE) and not (is_hash or is_digest)
    if name.telling is Telling.MUCH and is_random:
        return Found(start, end, kind, SURE)
    return Found(start, end, kind, UNSURE)


def _spans_for(name: Name, text: str) -> Iterator[tuple[int, int]]:
    before = line_before(text, name.start)
    is_verdict = name.text == "PASS" and not re.match(r" ?=", line_after(text, name.end))
    if is_verdict or ("arn:" in before and re.search(r"\barn:\S*$", before)):
        return
    if before.endswith("#") and compiled(_DIRECTIVE).match(text, name.end):
        return
    if sign := compiled(_SIGN).match(text, name.end):
        yield from _right_side(name, before, sign)
        if not sign["wrapped"]:
            return
    elif beside := compiled(_BESIDE).match(text, name.end):
        is_next_key = compiled(r" ?(?:=>|:)").match(text, beside.end())
        telling = _as_beside(name, before, beside)
        is_field = telling < name.telling and re.fullmatch(r"[a-z_]+\d+", beside["string"])
        if not (is_next_key or is_field) and is_secret_string(telling, beside["string"], name):
            yield beside.span("string")
    elif element := compiled(_ELEMENT).match(text, name.end):
        if is_secret_string(name.telling, element[1], name, is_label_likely="name=" in before):
            yield element.span(1)
    elif text.startswith(">", name.end):
        element = (
            compiled(rf">({PHRASE})</").match(text, name.end) if takes_a_phrase(name) else None
        )
        if element and before.endswith("<") and is_secret_phrase(name, element[1], ">"):
            yield element.span(1)
    else:
        yield from next_word(name, before, text)
    if text.startswith(":", name.end) or compiled(_NAME_FIELD).search(before[-30:].lower()):
        yield from _neighbouring_field(name, text)


def _as_beside(name: Name, before: str, beside: re.Match[str]) -> Telling:
    """Returns what a name tells of a string beside it, which may also be the next in a list."""
    between = beside.string[name.end : beside.start("quote")]
    if between.startswith("("):
        is_direct = re.search(r"(?:^|\.)(?:[sS]et|with|password$)", name.text) is not None
    elif "," in between:
        is_direct = re.search(_TAKES_NAME_AND_VALUE, before) is not None
    elif between.strip() in ("", "is"):
        is_direct = not before.endswith(("'", '"', "`")) and beside["quote"] != "`"
    else:
        is_direct = not (before.endswith(" ") and between.startswith(("'", '"')))
    return name.telling if is_direct else min(name.telling, Telling.SOME)


def _right_side(name: Name, before: str, sign: re.Match[str]) -> Iterator[tuple[int, int]]:
    text = sign.string
    at = sign.end()
    is_in_string = before.endswith(("'", '"')) and text[name.end] not in "\"'\\"
    if is_in_string and text.startswith(before[-1], at):  # as in "password=" + typed
        return
    if string := compiled(STRING).match(text, at):
        is_entry = "=" not in sign["sign"].replace("=>", "")
        is_next_key = sign["wrapped"] and compiled(r" ?(?:=>|:)").match(text, string.end())
        if not is_next_key and is_secret_string(name.telling, string["string"], name, is_entry):
            yield string.span("string")
        return
    if span := bare_value(name, before, sign):
        yield span
    elif not sign["wrapped"]:
        yield from _strings_in_expression(name, text, at)


def _strings_in_expression(name: Name, text: str, at: int) -> Iterator[tuple[int, int]]:
    """Yields the literals that an expression converts, or falls back on."""
    for string in compiled(STRING).finditer(text, at, at + len(line_after(text, at))):
        lead = text[at : string.start()]
        if re.search(r";|, *[\"']?\w+[\"']? ?[:=]", lead) and "default" not in lead:
            return
        is_direct = re.search(_FALLBACK, lead) or re.fullmatch(_CONVERSION, lead[:60])
        telling = name.telling if is_direct else min(name.telling, Telling.SOME)
        if is_secret_string(telling, string["string"], name):
            yield string.span("string")


def _neighbouring_field(name: Name, text: str) -> Iterator[tuple[int, int]]:
    """Yields the `value` or `default` of the record in which the name stands."""
    field = compiled(_VALUE_FIELD)
    after = field.search(text, name.end, name.end + 2 * REACH)
    if not after or re.search(_NEXT_RECORD, text[name.end : after.start()]):
        reach = max(0, name.start - REACH)
        opening = max(text.rfind(mark, reach, name.start) for mark in ("{", "<", "- ", "\n\n"))
        after = field.search(text, opening, name.start) if opening >= 0 else None
    elif text.startswith(":", name.end) and not _is_below(text, name, after.start()):
        return
    if after:
        group = "string" if after["quote"] else "bare"
        is_code = not after["quote"] and after[group].endswith((",", ";", ")", "}"))
        if not is_code and is_secret_string(name.telling, after[group], name, is_label_likely=True):
            yield after.span(group)


def _is_below(text: str, name: Name, at: int) -> bool:
    """Returns whether every line up to `at` is indented under the name."""
    depth = len(line_before(text, name.start))
    lines = text[name.end : at].split("\n")[1:]
    return all(len(line) - len(line.lstrip()) > depth for line in lines)
