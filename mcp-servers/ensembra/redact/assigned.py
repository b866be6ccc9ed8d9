"""Finds values by the name that they are given, in any language and on neighbouring lines."""

import re
from collections.abc import Iterator

from ensembra.redact import values
from ensembra.redact.found import HIDDEN, REACH, SURE, UNSURE, Found, line_after, line_before
from ensembra.redact.names import PARTS, Name, Telling, names_in

STRING = (
    r"(?:(?<!\w)[bruLNR]{1,2}|@)?(?P<quote>\"{3}|'{3}|\\?[\"'`])"
    r"(?P<string>(?:[^\n\\]|\\.){0,4000}?)(?P=quote)"
)
_CLOSER = r"(?:\\?[\"'`]|\*\*)?(?:\]|\[\d{0,4}\])?"
_TYPE = r"(?:\??: ?[&\w][\w.&' |?<>\[\]]{0,40}?| (?:string|[Aa]s String))?"
_GUTTER = r"(?: {0,9}\d{1,9}\| ?)?[-+]?"  # a line number and a diff's mark
_BREAK = rf"(?:[>|][-+]?|<<[-~]?\w+|[\\(\[])?\r?\n{_GUTTER}[ \t]{{1,80}}"
_SIGN = (
    rf"{_CLOSER}(?P<sign>{_TYPE}[ \t]{{0,40}}(?:=>|[=!]==?|(?::|\?\??|\|\|)?=|<-)|[ \t]{{0,40}}:(?!:)"
    rf"(?:\*\*)?)(?P<space>[ \t]{{0,40}})(?P<wrapped>{_BREAK})?"
)
# A name and a string with no sign between them: a setter, a pair of arguments, a directive.
_BESIDE = (
    rf"(?:{_CLOSER}(?:,\s{{0,40}}(?:default(?:_?[vV]alue)? ?[=:] ?)?|\)? ?(?:\|\||\?\?|\?:|or) ?)"
    rf"|(?:\.equals)?\(|[ \t]{{1,40}}(?:is )?)(?:<<)?{STRING}"
)
_FALLBACK = r"(?:\|\||\?\?|\?:|\bor|orElse\(|unwrap_or\(|[A-Z_]{4}[\"'](?:,|\) \{)) ?$"
_CONVERSION = r"(?:<<|\[|(?:new )?[\w.:\[\]]*(?i:bytes?|string|str|from|secret|encode|some)\()+"
_FIELD = r"(?i:value|default(?:_?value)?|val|string|content)"
_VALUE_FIELD = (
    rf"(?<![A-Za-z_.]){_FIELD}(?:[\"']? {{0,20}}[:=][ \t]{{0,20}}|>)"
    rf"(?:{STRING}|(?P<bare>[^\s<\"'][^\s<]{{3,{REACH}}})(?=\r?$|<| #))"
)
_NAME_FIELD = r"(?i)(?:name|key|variable|\bid)[\"']?[ \t]*[:=> ][ \t]*[\"']?$"
_NEXT_RECORD = r"(?i)\b(?:name|key|variable)\b[\"']? ?[:=> ] ?\S|\}|/>|\n\s*- "
_IDENTIFIER = r"[A-Za-z_$][\w$]*"
_EXPRESSION = (
    rf"(?:[!*&@:+~(\[{{-]|\.\.\.)*{_IDENTIFIER}(?:(?:[?!]?\.|::|->|\\){_IDENTIFIER})*[!?]?"
    r"(?:[,;:)\]}]*|[(\[<{](?:.*[)\]>},;(\[{\"'=:?!]|.*[)\]]\.\w+|[a-z_.]*))"
)
_KEYWORD = (
    r"(?i)(?:str(?:ing)?|text|bytes|bool(?:ean)?|number|integer|object|unknown|undefined|required"
    r"|optional|nullable|true|false|null|none|nil|hashed|encrypted|hidden|include|inherit|omit"
    r"|default|enabled|disabled|environment|varchar|await|value|sometimes|confirmed)(?:\|.*)?"
)
_SHORTEST = 4
_SHORTEST_WORD = 6  # without quotes
_SHORTEST_SURE = 16


def assigned_secrets(text: str, lower: str) -> Iterator[Found]:
    covered = 0
    for name in names_in(text, lower):
        if name.start < covered:
            continue
        for start, end in _spans_for(name, text):
            covered = max(covered, end)
            yield _rated(name, start, end, text[start:end])


def _rated(name: Name, start: int, end: int, value: str) -> Found:
    kind = "hard-coded password" if re.search("(?i)pass|pw", name.text) else "hard-coded secret"
    if values.is_stand_in(value):
        return Found(start, end, kind, HIDDEN)
    is_hash = re.match(r"\$\w{1,9}\$|[A-Z]{2,3}[\[(]|pbkdf2|\{\w+\}|encrypted:|Ag[A-C]", value)
    if name.telling is Telling.MUCH and values.is_generated(value, _SHORTEST_SURE) and not is_hash:
        return Found(start, end, kind, SURE)
    return Found(start, end, kind, UNSURE)


def _spans_for(name: Name, text: str) -> Iterator[tuple[int, int]]:
    before = line_before(text, name.start)
    if sign := re.compile(_SIGN).match(text, name.end):
        yield from _right_side(name, before, sign)
        if not sign["wrapped"]:
            return
    elif beside := re.compile(_BESIDE).match(text, name.end):
        is_next_key = re.compile(r" ?(?:=>|:)").match(text, beside.end())
        telling = _as_beside(name, before, beside)
        if not is_next_key and _is_secret_string(telling, beside["string"], name):
            yield beside.span("string")
    elif element := re.compile(r"[\"']?>\s{0,40}(?:<!\[CDATA\[)?([^\s<]+?)(?:\]\]>)?\s{0,40}</").match(
        text, name.end, name.end + 10 * REACH
    ):
        if _is_secret_string(name.telling, element[1], name, is_label_likely="name=" in before):
            yield element.span(1)
    else:
        yield from _next_word(name, before, text)
    if re.search(_NAME_FIELD, before[-30:]) or text.startswith(":", name.end):
        yield from _neighbouring_field(name, text)


def _as_beside(name: Name, before: str, beside: re.Match[str]) -> Telling:
    """Returns what a name tells of a string beside it, which may also be the next in a list."""
    between = beside.string[name.end : beside.start("quote")]
    if between.startswith("("):
        is_direct = re.search(r"(?:^|\.)(?:[sS]et|with|password$)", name.text) is not None
    elif "," in between:
        found = re.search(r"(?i)(?:define|env|put|set|property|fetch|\.get)\w*\( ?.$", before)
        is_direct = bool(found)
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
    if string := re.compile(STRING).match(text, at):
        is_entry = "=" not in sign["sign"].replace("=>", "")
        is_next_key = sign["wrapped"] and re.compile(r" ?(?:=>|:)").match(text, string.end())
        if not is_next_key and _is_secret_string(name.telling, string["string"], name, is_entry):
            yield string.span("string")
        return
    if span := _bare_value(name, before, sign):
        yield span
    elif not sign["wrapped"]:
        yield from _strings_in_expression(name, text, at)


def _strings_in_expression(name: Name, text: str, at: int) -> Iterator[tuple[int, int]]:
    """Yields the literals that an expression converts, or falls back on."""
    for string in re.compile(STRING).finditer(text, at, at + len(line_after(text, at))):
        lead = text[at : string.start()]
        if re.search(r";|, *[\"']?\w+[\"']? ?[:=]", lead) and "default" not in lead:
            return
        is_direct = re.search(_FALLBACK, lead) or re.fullmatch(_CONVERSION, lead[:60])
        telling = name.telling if is_direct else min(name.telling, Telling.SOME)
        if _is_secret_string(telling, string["string"], name):
            yield string.span("string")


def _is_secret_string(
    telling: Telling, value: str, name: Name, is_label_likely: bool = False
) -> bool:
    if len(value) < _SHORTEST or re.match(r"[\s),;\]}]|[+.].*[+.(]$", value[:REACH]):
        return False  # what stands between two strings
    is_noise = values.is_generated(value, shortest=20) and not re.search(r"\$\{|://|\{\{", value)
    if values.is_no_value(value) and not (is_noise and re.search("[!#%^&*]", value)):
        return False
    if telling is Telling.LITTLE:
        is_id = re.fullmatch(values.UUID, value) and name.text.lower() == "key"
        return values.is_generated(value, shortest=14) and not is_id
    if telling is Telling.SOME:
        is_like_name = re.fullmatch(r"[A-Za-z_.-]+\d?", value) and _repeats_a_name(value)
        return not is_like_name and (values.is_generated(value) or values.is_password_like(value))
    return not _is_label(value, is_label_likely)


def _repeats_a_name(value: str) -> bool:
    return any(part in value.lower() for part in PARTS)


def _is_label(value: str, is_likely: bool) -> bool:
    """Recognises words for people or for the program: a message, a field's name, a rule."""
    if re.fullmatch(_KEYWORD, value):
        return True
    if " " in value:
        return re.fullmatch(r"[a-z\d]+(?: [a-z\d]+)+", value) is None or _repeats_a_name(value)
    if re.search(r"[\d!@#$%^&*]", value[1:]) or values.is_generated(value):
        return False
    if not value.isascii() or (is_likely and value.istitle() and value.isalpha()):
        return True
    # `new_password` and `X-Api-Key` name a secret, while `my-super-secret` is a poor one.
    is_poor = re.search(r"(?i)super|my|very|top|change|dev|not|this", value)
    return re.search(r"(?i)pass|pwd|secret|token|key|auth", value) is not None and not is_poor


def _bare_value(name: Name, before: str, sign: re.Match[str]) -> "tuple[int, int] | None":
    """Returns the span of a value without quotes, unless it is code."""
    text = sign.string
    at = sign.end()
    operator = sign["sign"].strip()
    if operator.endswith(("==", "!=", "=>", "<-")):
        return None
    is_tight = sign["sign"] == "=" and not sign["space"]
    opens_line = re.fullmatch(rf"{_GUTTER}[\s#-]*(?:(?i:export|set|env|arg) )?", before)
    whole = re.compile(r"(\S{1,4000}?)[ \t]{0,80}(?:[ \t]#.{0,200})?\r?$", re.MULTILINE)
    word = re.compile(r"([^\s\"'`;&\\<]{1,4000})")
    is_default = before.endswith("${")
    if is_default:
        word = re.compile(r"-?([^\s\"'}]{1,200})\}")
    to_the_end = whole.match(text, at) if opens_line else None
    match = to_the_end or word.match(text, at)
    if not match or (sign["wrapped"] and match[1].endswith(":")):
        return None
    value = match[1]
    is_code_punctuation = value.endswith((",", ")", ";", "(")) or before.rstrip().endswith(("(", ","))
    if is_tight and not is_code_punctuation:
        is_setting = name.text.isupper() or re.search(r"[.-]", name.text.removeprefix("self."))
        is_in_list = before.endswith(("?", "&", ";")) or re.match(r" \w+=|;\w", line_after(text, match.end()))
        is_literal = bool(is_setting or is_in_list or to_the_end)
    else:
        is_block = bool(sign["wrapped"]) and sign["wrapped"][0] in ">|<"
        is_literal = is_default or is_block
    is_entry = bool(to_the_end) and (operator == ":" or "." in name.text.removeprefix("self."))
    if not to_the_end and not is_default:
        value = value.rstrip(",.") if "(" in value else value.rstrip(",.)]}")
    if _is_secret_word(name, value, is_literal, is_entry and operator == ":"):
        return match.start(1), match.start(1) + len(value)
    return None


def _is_secret_word(name: Name, value: str, is_literal: bool, is_entry: bool) -> bool:
    """Tells a value from code. `is_literal` says that no code can stand in its place."""
    if not _is_secret_string(name.telling, value, name):
        return False
    if re.fullmatch(_IDENTIFIER, value):
        if values.is_generated(value) or is_literal:
            return True
        if _repeats_a_name(value) and not re.search(r"\d\d", value):
            return False
        is_plain = value.isalpha() and value.islower() and len(value) >= _SHORTEST_WORD
        return values.is_password_like(value) or (is_entry and is_plain)
    if re.fullmatch(_EXPRESSION, value[:REACH]):
        head = re.split(r"[^\w.]", value)[0]
        is_noise = not re.search(r"[\"']", value) and re.search(r"\d", value)
        if is_noise and values.is_generated(value, shortest=12):
            return values.is_generated(head) or not value.endswith((")", ",", ";", "]"))
        return re.fullmatch(r"[^\W_]+!", value) is not None and values.is_password_like(value)
    if is_literal or values.is_generated(value) or values.is_password_like(value):
        return not re.match(r"[\[{(][\"'\w]*[,:]|[$@]\w+(?:->|\[)|/.*/\w?[,;]?$", value[:REACH])
    is_phrase = re.fullmatch(r"\w+(?:-\w+)+|\d{6,}", value)
    return bool(is_phrase) or (is_entry and re.search(r"\w[^\w.,;:'\"]+\w", value) is not None)


def _next_word(name: Name, before: str, text: str) -> Iterator[tuple[int, int]]:
    """Yields the word after an option or a directive, as in `--password X` or `ENV TOKEN X`."""
    pattern = rf"(?:[ \t]{{1,40}}(?:is:? |\| )?|\r?\n{_GUTTER} {{0,40}}- )([^\s\"'`=-][^\s\"'`]{{3,400}})"
    match = re.compile(pattern).match(text, name.end)
    is_option = name.text.startswith("-")
    if not match or ("\n" in match[0] and not is_option):
        return
    value = match[1].rstrip(";,.")
    ends_line = not line_after(text, match.end()).strip()
    is_directive = ends_line and re.fullmatch(rf"{_GUTTER}\s*(?:ENV |ARG |(?i:setx?|setenv) )?", before)
    if is_option:
        is_literal = not re.fullmatch(r"[A-Z_]+|[a-z]{1,7}|[\[<(].*|id=.*", value)
    else:
        is_literal = bool(is_directive and (before.strip().isupper() or "-" in value))
    is_word = values.is_generated(value) or values.is_password_like(value)
    if (is_literal or is_word) and _is_secret_word(name, value, is_literal, is_entry=False):
        yield match.start(1), match.start(1) + len(value)


def _neighbouring_field(name: Name, text: str) -> Iterator[tuple[int, int]]:
    """Yields the `value` or `default` of the record in which the name stands."""
    field = re.compile(_VALUE_FIELD, re.MULTILINE)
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
        if not is_code and _is_secret_string(name.telling, after[group], name, is_label_likely=True):
            yield after.span(group)


def _is_below(text: str, name: Name, at: int) -> bool:
    """Returns whether every line up to `at` is indented under the name."""
    depth = len(line_before(text, name.start))
    lines = text[name.end : at].split("\n")[1:]
    return all(len(line) - len(line.lstrip()) > depth for line in lines)
