"""One table of what makes a change risky. It can only raise scrutiny."""

from __future__ import annotations

import re
from collections.abc import Iterable

_GROUND = {
    "auth": r"\b(?:o?auth(?!or\b|ors\b)|log-?in|sign-?in|password|session|permission|jwt|csrf|credential)",
    "payments": r"\b(?:payment|billing|invoice|checkout|refund|stripe)",
    "migrations": r"\b(?:migrat|alter table|drop (?:table|column))",
}


def grounds(request: str, paths: Iterable[str] = ()) -> list[str]:
    """The kinds of risky ground that the request or these files touch."""
    text = " ".join([request, *paths]).lower().replace("_", " ")
    return [name for name, pattern in _GROUND.items() if re.search(pattern, text)]
