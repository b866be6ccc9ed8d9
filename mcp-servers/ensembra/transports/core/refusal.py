"""A server's error, in whatever shape it comes: its reason, and whether it may pass."""

from __future__ import annotations

import re

from ensembra.transports.core.link import Fault, Then, dig

# HTTP statuses. The standard library's enum of them is slow to import.
OK = 200
BAD_REQUEST = 400
UNAUTHORIZED = 401
PAYMENT_REQUIRED = 402
FORBIDDEN = 403
NOT_FOUND = 404
TOO_MANY_REQUESTS = 429
_REDIRECTS = range(300, 400)
_ERROR_STATUS = r"[45][0-9][0-9]"
# OK is here for an error that came in the body of a reply, with no status of its own.
_TRANSIENT = (OK, 408, 409, 425, TOO_MANY_REQUESTS, 498, 500, 502, 503, 504, *range(520, 531))
_ABOUT_THIS_CALL = (BAD_REQUEST, 413, 422)

_REASON_FIELDS = ("error", "errors", "message", "msg", "detail", "error_description", "title")
_DEEPEST_REASON = 6
_LONGEST_MESSAGE = 4_000
_TOO_LONG = (
    r"(?i)context[ _](?:length|window)|available context|(?:prompt|input) is too long"
    r"|too many (?:input )?tokens|input token count"
)
# The wording varies, and nearly always has this word. Go's and a schema's contexts are others.
_NAMES_THE_WINDOW = r"(?i)context(?! deadline| cancel|=\()"
# For a schema that is too complex, Gemini often says no more than the last of these.
_NAMES_THE_SCHEMA = r"(?i)schema|grammar|enum|an invalid argument"
_NO_CREDIT = r"(?i)insufficient[ _](?:quota|balance|credits?)"


class Refusal(Fault):
    """An error from a server. A link that knows its provider's errors gives a better reason."""

    def __init__(self, status: int, body: object, wait: float = 0) -> None:
        """Takes the body as parsed JSON, or else as text."""
        code = str(dig(body, dict, "error").get("code"))
        self.status = int(code) if status == OK and re.fullmatch(_ERROR_STATUS, code) else status
        self.body = body
        self.message = reason_in(body)[:_LONGEST_MESSAGE]
        said = "a redirect, which is never followed" if status in _REDIRECTS else self.message
        reason = f"HTTP {self.status}: {said}" if said else f"HTTP {self.status}"
        then = self._calls_for()
        if then is Then.SHRINK:
            reason = f"the brief is too long for the window ({reason})"
        super().__init__(reason, then, wait)

    @property
    def words(self) -> str:
        """Returns the message with the error's code, type and parameter, for searching in."""
        labels = [dig(self.body, str, "error", name) for name in ("code", "type", "param")]
        return " ".join([self.message, *labels])

    @property
    def may_be_about_the_schema(self) -> bool:
        """Says whether a simpler schema might be taken. Ollama refuses one with status 500."""
        is_named = re.search(_NAMES_THE_SCHEMA, self.words) is not None
        return is_named and self.then in (Then.MOVE_ON, Then.RETRY)

    def _calls_for(self) -> Then:
        if re.search(_NO_CREDIT, self.words):
            return Then.REST_LINK
        if self.status != TOO_MANY_REQUESTS and re.search(_TOO_LONG, self.words):
            return Then.SHRINK
        if self.status in _TRANSIENT:
            return Then.RETRY
        if self.status not in _ABOUT_THIS_CALL:
            return Then.REST_LINK
        return Then.SHRINK if re.search(_NAMES_THE_WINDOW, self.message) else Then.MOVE_ON


def reason_in(body: object, depth: int = 0) -> str:
    """Returns what an error says, be it text, a web page, a list or an object."""
    if isinstance(body, str):
        if not body.lstrip().startswith("<"):
            return body.strip()
        title = re.search(r"(?i)<(?:title|h1)>([^<]*)", body)
        return title[1].strip() if title else "a web page"
    if depth > _DEEPEST_REASON:
        return ""
    if isinstance(body, list):
        return "; ".join(filter(None, (reason_in(item, depth + 1) for item in body)))
    if not isinstance(body, dict):
        return ""
    fields = {name.lower(): value for name, value in body.items()}
    parts = [
        ".".join(map(str, dig(body, list, "loc"))),  # the field that a validator refused
        *(reason_in(fields.get(field), depth + 1) for field in _REASON_FIELDS),
        dig(body, str, "metadata", "raw"),  # what a gateway was told by the service behind it
    ]
    said = ": ".join(dict.fromkeys(filter(None, parts)))
    return said or dig(body, str, "code") or dig(body, str, "type")
