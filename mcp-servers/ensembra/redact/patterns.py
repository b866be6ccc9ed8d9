"""What secrets look like.

No span crosses a line, and every search takes time in proportion to the text. Each pattern is
compiled only once a plain search has shown that it could match.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
import re
from collections.abc import Iterator
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    sure: bool  # enough to block a change; anything less is only hidden


def shaped_like_secrets(text: str) -> Iterator[Found]:
    """Yields the place of everything that may be a secret. Places may overlap."""
    yield from _tokens(text)
    if "eyJ" in text:
        yield from _web_tokens(text)
    if "://" in text:
        yield from _url_passwords(text)
    if len(text) > _FULL_KEY_LINE:
        yield from _private_keys(text)
    lower = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for scheme in ("bearer ", "basic "):
        if scheme in lower:
            yield from _authorizations(scheme, lower)
    if any(part in lower for part in _PARTS_OF_SECRET_NAMES):
        yield from _assigned_secrets(text, lower)


# Values that are no secret, and values that look like one.

_STAND_IN = (
    r"(?i)example|sample|dummy|fake|test[_-]|[_-]test|change_?me|placeholder|your[_-]|insecure"
    r"|xxxx|redacted"
)
_TEMPLATE = (
    r"\$[{(]|^\$[A-Za-z_]\w*$|\{[\w.{ \[\]]*\}|%[(s]"  # something is filled in
    r"|^<.*>$|^[*x.]+$|^[A-Z]+(?:_[A-Z]+)+$"  # <password>, ***** or NAME_OF_A_VARIABLE
    r"|^\w+://|^[.~]*/[a-z]+/"  # an address or a path
)
_FEWEST_DISTINCT = 9  # characters of a random value
_LETTERS_IN_A_WORD = 5  # so camelCase has about one capital in this many


def _is_random(value: str, shortest: int) -> bool:
    """Returns whether a value looks generated, and has at least `shortest` characters."""
    if len(value) < shortest or len(set(value)) < _FEWEST_DISTINCT or re.search(r"[ \\[]", value):
        return False
    runs = len(re.findall(r"\d+|[A-Z]+", value))
    runs_in_a_name = 1 if re.search(r"\d", value) else len(value) // _LETTERS_IN_A_WORD + 1
    return runs > runs_in_a_name and not re.search(_STAND_IN, value)


# Secrets that have a shape of their own.


class _Token(NamedTuple):
    kind: str
    starts: tuple[str, ...]
    rest: str  # a pattern


_TOKENS = (
    _Token("Google API key", ("AIza", "AQ."), r"[\w-]{20,}"),
    _Token("Google OAuth secret", ("ya29.", "GOCSPX-"), r"[\w-]{20,}"),
    # Not in "task-", but after an escaped line break.
    _Token("API key", ("sk-",), r"(?<![a-mo-zA-Z0-9]sk-)[\w-]{20,}"),
    _Token("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    _Token("GitLab token", ("glpat-",), r"[\w-]{20,}"),
    _Token("Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"), r"[\w-]{20,}"),
    _Token("Slack webhook", ("hooks.slack.com/services/",), r"[\w/]{20,}"),
    _Token("AWS access key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Token("Stripe key", ("sk_live_", "rk_live_", "sk_test_", "whsec_"), r"[A-Za-z0-9]{16,}"),
    _Token("SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    _Token("PyPI token", ("pypi-AgE",), r"[\w-]{30,}"),
    _Token(
        "access token", ("npm_", "hf_", "gsk_", "xai-", "dop_v1_", "shpat_"), r"[A-Za-z0-9]{30,}"
    ),
)
# Unpacked once, because this loop runs for every string that is redacted.
_TOKEN_BY_START = {start: token for token in _TOKENS for start in token.starts}
_AMBIGUOUS_STARTS = ("sk-", "AQ.")  # also a CSS class, or an attribute of something named AQ
_UNLIKE_A_NAME = r"\d|^sk-(?:ant|proj)-|[a-zA-Z]{20}"
_LONGEST_TOY_WEB_TOKEN = 80
_SURE_URL_PASSWORD = 10  # characters


def _tokens(text: str) -> Iterator[Found]:
    for start, token in _TOKEN_BY_START.items():
        if start not in text:
            continue
        for match in re.finditer(re.escape(start) + token.rest, text, re.ASCII):
            if start not in _AMBIGUOUS_STARTS or re.search(_UNLIKE_A_NAME, match[0]):
                yield Found(*match.span(), token.kind, sure=not re.search(_STAND_IN, match[0]))


def _web_tokens(text: str) -> Iterator[Found]:
    # The later parts are optional, so that a long run without them is read only once.
    for match in re.finditer(r"eyJ[\w-]{8,}(\.[\w-]{8,}\.[\w-]{8,})?", text):
        if match[1]:
            sure = len(match[0]) > _LONGEST_TOY_WEB_TOKEN
            yield Found(*match.span(), "JSON web token", sure)


def _url_passwords(text: str) -> Iterator[Found]:
    for match in re.finditer(r"://[^\s:/@\"']{0,100}:([^\s/\"']{1,200})@", text):
        if not re.search(_TEMPLATE, match[1]):
            sure = _is_random(match[1], _SURE_URL_PASSWORD)
            yield Found(*match.span(1), "password in a URL", sure)


def _authorizations(scheme: str, lower: str) -> Iterator[Found]:
    for match in re.finditer(scheme + r"([\w.~+/-]{12,}=*)", lower):
        if re.search(r"\d.*\d|=$", match[1]):  # and so not the next word of a sentence
            yield Found(*match.span(1), "authorization header", sure=False)


# Private keys.

_BASE64 = r"[A-Za-z0-9+/=]"
_KEY_MARKER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# What lies between the lines of a key: breaks real or escaped, quotes, comment and diff marks,
# line numbers, headers.
_GAP = (
    r"(?:\\[nr]|\d{1,9}\||[\s\"'`,#*>\\-]|(?<![A-Za-z0-9/])\+|// "
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}(?=[\n\\])){0,200}"
)
_KEY_LINE = (
    r"\n[-+ ]?(?: {0,9}\d{1,9}\| ?)?[-+]?[ \t]{0,40}[\"']?"  # diff marks, a line number, a quote
    rf"({_BASE64}{{64,76}})(?=(?:\\n)?[\"',+ \r]{{0,5}}\n)"
)
_FULL_KEY_LINE = 40  # a run of this many characters is no word
_SHORTEST_INNER_LINE = 16  # only the last line of a key is shorter


def _private_keys(text: str) -> Iterator[Found]:
    """Yields the lines of keys but not their markers, so code that handles those stays readable."""
    if "PRIVATE KEY" in text:
        for marker in re.finditer(_KEY_MARKER, text):
            for number, (start, end) in enumerate(_key_lines(text, marker.end())):
                sure = number == 0 and end - start >= _FULL_KEY_LINE
                yield Found(start, end, "private key", sure)
    # A hunk or an excerpt can begin below the marker, and then only the width of the lines gives
    # a key away.
    covered = 0
    for match in re.finditer(_KEY_LINE, f"\n{text}\n"):
        line_start = match.start(1) - 1  # in the text without the added line break
        if line_start >= covered and _looks_encoded(match[1]):
            for start, end in _key_lines(text, line_start):
                yield Found(start, end, "private key", sure=False)
                covered = end


def _looks_encoded(line: str) -> bool:
    """Returns False for a hash, which has one case, and for a name, which has only letters."""
    return line not in (line.lower(), line.upper()) and not line.isalpha()


def _key_lines(text: str, at: int) -> Iterator[tuple[int, int]]:
    """Yields the span of each line of the key whose body begins at `at`."""
    next_line = re.compile(f"{_GAP}({_BASE64}+)")
    closing = re.compile(rf"{_GAP}(?:(?<=-)END |=|…|\Z)")
    is_first = True
    while match := next_line.match(text, at):
        line = match[1]
        at = match.end()
        if line == "END" or (is_first and _is_word(line)):
            return
        if len(line) < _SHORTEST_INNER_LINE and not closing.match(text, at):
            return
        is_first = False
        yield match.span(1)


def _is_word(run: str) -> bool:
    """Returns whether what follows a marker is prose or code. Most keys begin with MII."""
    return run.isalpha() and len(run) < _FULL_KEY_LINE and not run.startswith("MII")


# Values that are known only by the name that they are given.

_PARTS_OF_SECRET_NAMES = ("pass", "pwd", "secret", "token", "key", "credential")
_BARE = r"[^\s\"'`,;&\\()\[\]{}<>]"
_ASSIGNMENT = (
    r"(?P<word>pass(?:word|wd|phrase|(?<=_pass))|pwd|secret|token|credentials?"
    r"|key(?:(?<=apikey)|(?<=api[_-]key)|(?<=(?:access|master|client)[_-]key)|(?<=accesskey)"
    r"|(?<=auth_key)|(?<=(?:private|signing|license)[_-]key)|(?<=(?:private|account)key)"
    r"|(?<=encryption_key)))"
    r"(?:[_-]?key)?(?P<suffix>\w{0,20})(?:\\?[\"']\]?)?"
    r"(?P<sign>(?:: ?&?\w{1,12})?[ \t]{0,40}(?::=|=>|[=!]==?|=)|:|,|>)(?P<space>[ \t]{0,40})"
    r"(?:[bru]?(?P<quote>\"{3}|'{3}|\\?[\"'`])(?P<quoted>(?:[^\n\\]|\\.){0,2000}?)(?P=quote)"
    rf"|(?P<bare>{_BARE}{{4,200}})(?=(?P<next>[^\n]?)))"
)
_SOURCE_CODE = (
    r"(?i:.*(?:pass|pwd|secret|token|key|cred)[a-z_]*\d?|(?:u?int|bytes|float)\d+\w*)"
    r"|[!*@:+-]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|-)[A-Za-z_]\w*)+[!:.]?"  # a.qualified.name
    r"|[a-z]+\d*(?:_[a-z]+\d*)+"  # a_snake_case_name
    r"|string|bytes|boolean|number|object|unknown|undefined|required|optional|true|false|null|none"
)
_WORDS = r"[^\W\d]+(?:[-. ][^\W\d]+)*[.:!?]?"
_BETWEEN_STRINGS = r"[\s),;\]}]|[+.].*[+.(]$"  # as in "password=" + typed + "&"

# The fewest characters of a value. The less its place says, the longer a random one must be.
_SHORTEST_VALUE = 4
_SHORTEST_PASSWORD = 6
_SHORTEST_SECRET = 8
_RANDOM_ARGUMENT = 8
_RANDOM_AND_SURE = 12
_RANDOM_UNDER_A_LONGER_NAME = 16
_RANDOM_THOUGH_LIKE_CODE = 24


class _Assignment(NamedTuple):
    """A value after a name that speaks of a secret, as in `DB_PASSWORD_PROD = "value"`."""

    name: str  # as it is written, from the telling word on: PASSWORD_PROD
    word: str  # the telling word, in lower case: password
    suffix: str  # the rest of the name: _prod
    sign: str  # what joins the name to the value, with any spaces before it
    space: str  # what follows the sign
    value: str
    is_quoted: bool
    after: str  # the character after a bare value; empty at the end of a line

    @property
    def is_password(self) -> bool:
        return self.word.startswith("p")


def _assigned_secrets(text: str, lower: str) -> Iterator[Found]:
    search = re.compile(_ASSIGNMENT).search
    at = 0
    while match := search(lower, at):
        start, end = match.span("quoted" if match["quote"] else "bare")
        value = text[start:end]
        at = start  # what is no secret may hold one, as in token_url = "https://host/?token=..."
        if len(value) < _SHORTEST_VALUE or re.search(_TEMPLATE, value):
            continue
        name = text[match.start() : match.end("suffix")]
        word, suffix, sign, space = match.group("word", "suffix", "sign", "space")
        assignment = _Assignment(
            name, word, suffix, sign, space, value, bool(match["quote"]), match["next"] or ""
        )
        if _is_literal_secret(assignment):
            # A bare value may be longer than the pattern reads.
            rest = re.compile(f"{_BARE}*").match(text, end)
            at = rest.end() if rest else end
            kind = "hard-coded password" if assignment.is_password else "hard-coded secret"
            yield Found(start, at, kind, sure=_is_random(value, _RANDOM_AND_SURE) and not suffix)


def _is_literal_secret(assignment: _Assignment) -> bool:
    """Tells a value from the code, prose and labels that follow the same names."""
    if assignment.sign == ">":
        return _is_element_text(assignment)
    if assignment.sign == ",":
        return _is_default_of_a_variable(assignment)
    if _looks_like_code(assignment):
        ends_there = not assignment.after.strip()
        return ends_there and _is_random(assignment.value, _RANDOM_THOUGH_LIKE_CODE)
    if assignment.suffix and not assignment.suffix.isdigit():
        # token_type is no token, but PASSWORD_PROD may be a password.
        return _is_random(assignment.value, _RANDOM_UNDER_A_LONGER_NAME)
    if assignment.is_quoted:
        return _is_secret_string(assignment)
    if re.fullmatch(_WORDS, assignment.value):
        # It is a name in code, unless the line is from one of these.
        return _is_shell_variable(assignment) or _is_yaml_value(assignment)
    return _is_long_and_mixed(assignment)


def _is_element_text(assignment: _Assignment) -> bool:
    """Recognises the text between the tags of an XML element that is named as a secret."""
    return (
        assignment.after == "<"
        and not assignment.suffix
        and not re.fullmatch(_SOURCE_CODE, assignment.value)
    )


def _is_default_of_a_variable(assignment: _Assignment) -> bool:
    """Recognises `getenv("DB_PASSWORD", "default")`."""
    return (
        assignment.is_quoted
        and assignment.name.isupper()
        and not assignment.suffix
        and _is_random(assignment.value, _RANDOM_ARGUMENT)
    )


def _looks_like_code(assignment: _Assignment) -> bool:
    """Recognises a call, an index, a type or the name of something else."""
    if assignment.is_quoted:
        return False
    return assignment.after in ("(", "[", "<") or bool(re.fullmatch(_SOURCE_CODE, assignment.value))


def _is_secret_string(assignment: _Assignment) -> bool:
    """Takes any quoted value for a secret, except the three kinds that are common in code."""
    value = assignment.value
    if re.match(_BETWEEN_STRINGS, value):
        return False
    is_words = bool(re.fullmatch(_WORDS, value))
    is_sentence = " " in value and not value.islower()
    is_label = is_words and (assignment.word in value.lower() or is_sentence)
    is_parser_token = assignment.word == "token" and (is_words or len(value) < _SHORTEST_SECRET)
    return not is_label and not is_parser_token


def _is_shell_variable(assignment: _Assignment) -> bool:
    """Recognises a name in capitals, `=` without spaces, and a word that nothing is joined to."""
    return (
        assignment.name.isupper()
        and assignment.sign == "="
        and not assignment.space
        and not assignment.after.strip()
    )


def _is_yaml_value(assignment: _Assignment) -> bool:
    """Recognises a name, a colon, and a word in lower case that ends its line."""
    return (
        assignment.sign == ":"
        and (assignment.is_password or assignment.name.isupper())
        and assignment.value.islower()
        and len(assignment.value) >= _SHORTEST_PASSWORD
        and "_" not in assignment.value
        and assignment.after in ("", "\r")
    )


def _is_long_and_mixed(assignment: _Assignment) -> bool:
    """Recognises a bare value that is long enough, and holds a digit or a symbol."""
    shortest = _SHORTEST_PASSWORD if assignment.is_password else _SHORTEST_SECRET
    after_first = assignment.value[1:]  # the first may be a sigil, as in $name or @name
    return len(assignment.value) >= shortest and bool(re.search(r"[\d!@#$%^]", after_first))
