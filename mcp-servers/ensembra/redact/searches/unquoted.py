"""Tells a secret without quotes from the code that may stand in the same place."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ensembra.redact import values
from ensembra.redact.found import REACH, compiled, line_after
from ensembra.redact.names import Name, Telling
from ensembra.redact.searches.literals import GUTTER, is_secret_string, repeats_a_name
from ensembra.redact.searches.phrases import PHRASE, is_secret_phrase, takes_a_phrase
from ensembra.redact.searches.plain_words import is_in_a_section, is_plain_password

_IDENTIFIER = r"[A-Za-z_$][\w$]*"
_EXPRESSION = (
    rf"(?:[!*&@:+~(\[{{-]|\.\.\.)*{_IDENTIFIER}(?:(?:[?!]?\.|::|->|\\){_IDENTIFIER})*[!?]?"
    r"(?:[,;:)\]}]*|[(\[<{](?:.*[)\]>},;(\[{\"'=:?!]|.*[)\]]\.\w+|[a-z_.]*))"
)
# Unlike an attribute of something that programs commonly have at hand.
_DOTTED_WORDS = (
    r"(?!(?:self|this|cls|args|opts|options|config|conf|cfg|settings|os|process|env|var|local|data"
    r"|module|each|req|request|params|props|state|form|ctx|context|user|values|input)s?\.)"
    r"[A-Za-z][a-z\d]+(?:\.[A-Za-z\d][a-z\d]+)+"
)
# A path to a value begins with where secrets are kept, or ends with what is wanted.
_PATH_TO_A_VALUE = (
    r"(?i)(?:secret|cred|vault|auth|login|session|token|pass|key)\w*\..*"
    r"|.*\.(?:\w*(?:passw|secret|token|apikey)\w*|pass|pwd?|key|value|text|label|required|invalid)"
)
_SMALL_WORD = r"(?i)(?:^|\.)(?:my|is|the|of|in|and|not|very)\."
# What test runners, grep and Compose put before a line that they quote.
_QUOTES_A_LINE = r"(?:[E>] |\S+:\d+[:-]|[\w.-]+ +\| )?"
_ENDS_A_LINE = r"[ \t]{0,80}(?:[ \t][#;].{0,200})?\r?$"
_OPENS_A_LINE = rf"{_QUOTES_A_LINE}{GUTTER}[\s#-]*(?:(?i:export|set|env|arg) )?"
_TO_THE_END = rf"(?m)(\S{{1,4000}}?){_ENDS_A_LINE}"
_SEED = r"(?m)[a-z]{3,8}(?: [a-z]{3,8}){11,23}(?=\r?$)"
_IN_FOURS = r"(?m)[a-z]{4}(?: [a-z]{4}){3}(?=\r?$)"
_ONE_WORD = r"([^\s\"'`;&\\<]{1,4000})"
# As in ${PASSWORD:-default}, and unlike the message in ${PASSWORD:?required}.
_SHELL_DEFAULT = r"(?!\?[A-Za-z_]{0,40}\})-?([^\s\"'}]{1,200})\}"
# Markup spells an apostrophe with the signs and digits of a password.
_CONTRACTION = (
    r"(?i)(?:(?:ca|wo|do|does|did|is|are|was|were|has|have|had|must|need|[cw]ould|should)n"
    r"|i|you|we|they|it|that|there|[cdjlmns]|qu)&(?:apos|rsquo|#0?39|#x27|#8217|#x2019);"
    r"(?:[tsdm]|re|ve|ll|a|est|ont)[!?]?"
)
_NEXT_WORD = (
    rf"(?:[ \t]{{1,40}}(?:is:? |\| )?|\r?\n{GUTTER} {{0,40}}- )([^\s\"'`=-][^\s\"'`]{{3,400}})"
)
_OPENS_A_DIRECTIVE = rf"{GUTTER}\s*(?:ENV |ARG |(?i:setx?|setenv) )?"
_SHORTEST_WORD = 6


def bare_value(name: Name, before: str, sign: re.Match[str]) -> tuple[int, int] | None:
    """Returns the span of the value after a sign, unless it is code."""
    text = sign.string
    if sign["sign"].endswith(("==", "!=", "<-")):
        return None
    if before.endswith("${"):
        default = compiled(_SHELL_DEFAULT).match(text, sign.end())
        return (
            default.span(1)
            if default and is_secret_string(name.telling, default[1], name)
            else None
        )
    if phrase := _in_groups(name, sign) or _phrase(name, before, sign):
        return phrase
    opens_line = compiled(_OPENS_A_LINE).fullmatch(before)
    to_the_end = compiled(_TO_THE_END).match(text, sign.end()) if opens_line else None
    match = to_the_end or compiled(_ONE_WORD).match(text, sign.end())
    if not match or (sign["wrapped"] and match[1].endswith(":")):
        return None
    value = match[1]
    if not to_the_end:
        value = value.rstrip(",." if "(" in value else ",.)]}")
    is_literal = _is_setting(name, before, sign, match)
    closes_braces = compiled(r"\s{0,80}[})]").match(text, match.end())  # so it is not YAML
    is_entry = bool(to_the_end) and sign["sign"].strip() == ":" and not closes_braces
    is_whole = bool(to_the_end) and not closes_braces
    if is_whole and name.telling is Telling.MUCH and sign["sign"].strip() == "=":
        is_path = re.match(r"\$\w+/", value)  # as in OpenSSL's `$dir/private/key.pem`
        is_literal = is_literal or (not is_path and is_in_a_section(name, text))
    span = (match.start(1), match.start(1) + len(value))
    value = value[:REACH]
    if (is_literal or is_whole) and _is_dotted_secret(name, value, is_literal, is_entry):
        return span
    if _is_secret_word(name, value, is_literal, is_entry):
        return span
    is_in_flow = (
        sign["sign"] == ":" and "{" in before and text.startswith((",", "}", " }"), span[1])
    )
    may_be_plain = (is_literal or is_whole or is_in_flow) and not sign["wrapped"]
    return (
        span
        if may_be_plain and is_plain_password(name, match, value, is_entry or is_literal)
        else None
    )


def _in_groups(name: Name, sign: re.Match[str]) -> tuple[int, int] | None:
    """Returns the span of a wallet's words, or of an app password as Google shows it."""
    groups = None
    if "mnemonic" in name.text.lower() or "seed" in name.text.lower():
        groups = compiled(_SEED).match(sign.string, sign.end())
    if not groups and name.text.isupper():
        groups = compiled(_IN_FOURS).match(sign.string, sign.end())
    return groups.span() if groups else None


def _phrase(name: Name, before: str, sign: re.Match[str]) -> tuple[int, int] | None:
    """Returns the span of several words that are all of a setting's value."""
    if not takes_a_phrase(name) or sign["wrapped"] or sign["sign"].strip() not in ("=", ":"):
        return None
    between = re.sub(r"\s+", " ", sign["sign"] + sign["space"])
    is_tight = between == "="
    follows_a_part = is_tight and re.search(r"=[^;]*; ?$", before) is not None
    endings = []
    if follows_a_part or compiled(_OPENS_A_LINE).fullmatch(before):
        endings.append(_ENDS_A_LINE)
    if is_tight and (endings or name.text.istitle() or before.endswith(("'", '"'))):
        endings.append(r"[;\"']")  # as in a connection string
    if not endings:
        return None
    match = compiled(rf"(?m){PHRASE}(?={'|'.join(endings)})").match(sign.string, sign.end())
    is_literal = follows_a_part or (is_tight and name.text.isupper())
    if match and is_secret_phrase(name, match[0], between, is_literal):
        return match.span()
    return None


def _is_setting(name: Name, before: str, sign: re.Match[str], value: re.Match[str]) -> bool:
    """Recognises a shell variable, a property, an option, a query or a block of text."""
    if sign["wrapped"]:
        return sign["wrapped"][0] in '>|<"'
    if sign["sign"] != "=" or sign["space"] or name.text.startswith(("self.", "this.")):
        return False
    if value[1].endswith(";") and name.text.istitle():  # a part of a connection string
        return True
    if value[1].endswith((",", ")", ";", "(")) or before.rstrip().endswith(("(", ",")):
        return False
    return (
        name.text.isupper()
        or re.search(r"[.-]", name.text) is not None
        or before.endswith(("?", "&", ";"))
        or re.match(r" \w+=|;\w", line_after(value.string, value.end())) is not None
        or value.re.pattern == _TO_THE_END
    )


def _is_dotted_secret(name: Name, value: str, is_literal: bool, is_entry: bool) -> bool:
    """Tells three words or numbers with dots, or more, from the path to a value or to a file."""
    if name.telling is not Telling.MUCH or value.count(".") <= 1:
        return False
    if values.is_no_value(value) and not values.only_resembles_an_address(value):
        return False
    if re.fullmatch(r"\d+(?:\.\d+)+", value):
        return True
    if not re.fullmatch(_DOTTED_WORDS, value):
        return False
    if re.search(_SMALL_WORD, value):
        return True
    return (is_literal or is_entry) and not re.fullmatch(_PATH_TO_A_VALUE, value)


def _is_secret_word(name: Name, value: str, is_literal: bool, is_entry: bool) -> bool:
    """Tells a value from code. `is_literal` says that no code can stand in its place."""
    if not is_secret_string(name.telling, value, name):
        return False
    if re.fullmatch(_IDENTIFIER, value):
        is_snake_case = re.fullmatch(r"[a-z\d]+_[a-z\d]+", value)
        if is_literal or (values.is_generated(value) and not is_snake_case):
            return True
        if repeats_a_name(value) and not re.search(r"\d\d", value):
            return False
        is_plain = value.isalpha() and value.islower() and len(value) >= _SHORTEST_WORD
        return values.is_password_like(value) or (is_entry and is_plain)
    if (is_literal or is_entry) and re.fullmatch(_DOTTED_WORDS, value):
        return not repeats_a_name(value) and (is_literal or value.count(".") > 1)
    if re.fullmatch(_EXPRESSION, value):
        head = re.split(r"[^\w.]", value)[0]
        is_noise = not re.search(r"[\"']", value) and re.search(r"\d", value)
        if is_noise and values.is_generated(value, shortest=12):
            return values.is_generated(head) or not value.endswith((")", ",", ";", "]"))
        return re.fullmatch(r"[^\W_]+!", value) is not None and values.is_password_like(value)
    if is_literal or values.is_generated(value) or values.is_password_like(value):
        return not re.match(r"[\[{(][\"'\w]*[,:]|[$@]\w+(?:->|\[)|/.*/\w?[,;]?$", value)
    is_phrase = re.fullmatch(r"\w+(?:-\w+)+|\d{6,}|[\w.+-]+@[\w.-]+\.[a-z]+", value)
    return bool(is_phrase) or (is_entry and re.search(r"\w[^\w.,;:'\"]+\w", value) is not None)


def next_word(name: Name, before: str, text: str) -> Iterator[tuple[int, int]]:
    """Yields the word after an option or a directive, as in `--password X` or `ENV TOKEN X`."""
    match = compiled(_NEXT_WORD).match(text, name.end)
    is_option = name.text.startswith("-")
    if not match or ("\n" in match[0] and not is_option):
        return
    value = match[1].rstrip(";,.")
    if not is_option and compiled(_CONTRACTION).fullmatch(value):
        return
    ends_line = not line_after(text, match.end()).strip()
    is_directive = not is_option and compiled(_OPENS_A_DIRECTIVE).fullmatch(before)
    if is_option:
        is_literal = not re.fullmatch(r"[A-Z_]+|[a-z]{1,7}|[\[<(].*|id=.*", value)
    elif is_directive:
        is_literal = ends_line and (before.strip().isupper() or "-" in value)
    else:
        is_literal = ends_line and re.fullmatch(r"[a-z]+(?:-[a-z]+){2,}", value) is not None
    is_word = values.is_generated(value) or values.is_password_like(value)
    is_secret = (is_literal or is_word) and _is_secret_word(name, value, is_literal, is_entry=False)
    is_whole = (
        is_directive and ends_line and name.text.islower() and not match[1].endswith((",", "."))
    )
    if is_secret or (is_whole and is_plain_password(name, match, value, is_setting=False)):
        yield match.start(1), match.start(1) + len(value)
