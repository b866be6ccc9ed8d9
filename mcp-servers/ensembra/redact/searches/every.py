"""Runs every search for secrets over a text."""

import re
from collections.abc import Iterator

from ensembra.redact.found import (
    HIDDEN,
    REACH,
    SURE,
    UNSURE,
    Found,
    Lowered,
    line_before,
    long_runs,
)
from ensembra.redact.searches.assigned import assigned_secrets
from ensembra.redact.searches.positions import positioned_secrets
from ensembra.redact.searches.private_keys import private_keys
from ensembra.redact.searches.records import recorded_secrets
from ensembra.redact.searches.tokens import shaped_tokens
from ensembra.redact.searches.unnamed import unnamed_passwords, unnamed_secrets

PUBLIC_NAME = r"(?i)public|publishable|anon_?key|site_?key|\b(?:VITE|REACT_APP)_"
_PUBLIC_VALUE = r"pk[_.]|phc_|pub"
# These services give out keys that are meant for a browser or an app.
_PUBLIC_SERVICE = r"(?i)firebase|authDomain|maps|current_key|android|algolia|docsearch|indexName"
_MAY_BE_PUBLIC = ("Google API key", "hard-coded secret")


def suspects(text: str, by_looks: bool = True) -> Iterator[Found]:
    """Yields the place of everything that may be a secret. Places may overlap.

    Without `by_looks`, a value counts only if a name, a place or a known shape speaks for it.
    """
    lower = Lowered(text)
    runs = long_runs(text)
    yield from shaped_tokens(text, runs)
    yield from private_keys(text, runs)
    yield from assigned_secrets(text, lower)
    yield from positioned_secrets(text, lower)
    yield from recorded_secrets(text, lower)
    if by_looks:
        yield from unnamed_secrets(text, runs)
        yield from unnamed_passwords(text)


def likeliest_suspects(text: str) -> Iterator[Found]:
    """Yields what `suspects` does, from only those searches that can be sure of a find."""
    lower = Lowered(text)
    runs = long_runs(text)
    yield from shaped_tokens(text, runs)
    if "PRIVATE KEY" in text:
        yield from private_keys(text, runs)
    yield from assigned_secrets(text, lower)
    yield from positioned_secrets(text, lower, only_sure=True)


def weighed(found: Found, text: str) -> Found:
    """Returns the find with less certainty, if it may be a key that is meant to be public."""
    if found.kind not in _MAY_BE_PUBLIC:
        return found
    if re.compile(_PUBLIC_VALUE).match(text, found.start):
        return found._replace(certainty=HIDDEN)
    before = line_before(text, found.start)
    around = text[max(0, found.start - 2 * REACH) : found.end + 2 * REACH]
    is_for_clients = re.search(_PUBLIC_SERVICE, around) and not re.search(
        "(?i)secret|admin", before
    )
    # `public` before a declaration is a keyword, and says nothing of the value.
    is_named_public = re.search(PUBLIC_NAME, re.sub(r"\bpublic ", "", before))
    if found.certainty == SURE and (is_for_clients or is_named_public):
        return found._replace(certainty=UNSURE)
    return found
