"""What stands in place of a secret: the same for the same value, and no help in guessing it."""

from __future__ import annotations

import os
import re
from _blake2 import blake2b  # hashlib would load OpenSSL
from functools import cache

MARK = "[REDACTED"
PLACEHOLDER = r"\[REDACTED(?::[0-9a-f]{8})?\]"  # earlier releases wrote no digits
_KEY_BYTES = 32
_TAG_BYTES = 4


def placeholder(secret: str) -> str:
    home = os.environ.get("ENSEMBRA_HOME") or os.path.join("~", ".ensembra")
    key = _ensure_key(os.path.abspath(os.path.expanduser(home)))
    tag = blake2b(secret.encode("utf-8", "surrogatepass"), key=key, digest_size=_TAG_BYTES)
    return f"{MARK}:{tag.hexdigest()}]"


def has_placeholder(text: str) -> bool:
    return MARK in text and re.search(PLACEHOLDER, text) is not None


def without_placeholders(text: str, filler: str = "") -> str:
    return re.sub(PLACEHOLDER, filler, text) if MARK in text else text


@cache
def _ensure_key(home: str) -> bytes:
    """Returns the user's key, after making one if there is none."""
    try:
        os.makedirs(home, exist_ok=True)
        path = os.path.join(home, "placeholder.key")
        with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # Processes that come together each append a key, and all read the first.
            if file.tell() < _KEY_BYTES:
                file.write(os.urandom(_KEY_BYTES))
            file.seek(0)
            return file.read(_KEY_BYTES)
    except OSError:  # nothing is stored without that folder, so nothing outlives this key
        return os.urandom(_KEY_BYTES)
