"""Tells the user's own journals from ones that came with a clone or were edited.

Each line starts with a hash, under the user's key, of the rest of that line and of everything
before it. So the last line vouches for the whole file.
"""

from __future__ import annotations

import json
import os
from _blake2 import blake2b
from collections.abc import Mapping

from ensembra.store.files import OWNER_ONLY, Lock, write_atomic
from ensembra.store.project import home

_KEY_BYTES = 32
_HEAD = b'{"seal":"'
_HASH_DIGITS = 32
_BODY_START = len(_HEAD) + _HASH_DIGITS


def seal_key() -> bytes:
    """Returns the user's key, which is empty until they have started a run."""
    try:
        with open(home("seal.key"), "rb") as file:
            return file.read(_KEY_BYTES)
    except FileNotFoundError:
        return b""


def ensure_seal_key() -> bytes:
    """Returns the user's key, after making one if there is none."""
    with Lock(home("seal.lock")):
        if not seal_key():
            write_atomic(home("seal.key"), os.urandom(_KEY_BYTES), OWNER_ONLY)
        return seal_key()


class Seal:
    """The running hash of one journal."""

    def __init__(self, key: bytes) -> None:
        self._has_key = bool(key)
        self._so_far = blake2b(key=key, digest_size=_HASH_DIGITS // 2)

    def line(self, event: Mapping[str, object]) -> bytes:
        """Returns the event as the next line. It counts once it has been given to `take`."""
        fields = json.dumps(event, separators=(",", ":")).encode().removeprefix(b"{")
        return self._sealed(b'",' + fields + b"\n")

    def take(self, lines: bytes) -> bool:
        """Adds whole lines, and returns whether all so far is as this user's Ensembra wrote it."""
        start_of_last = lines.rfind(b"\n", 0, -1) + 1
        self._so_far.update(lines[:start_of_last])
        last = lines[start_of_last:]
        is_genuine = self._has_key and last == self._sealed(last[_BODY_START:])
        self._so_far.update(last)
        return is_genuine

    def _sealed(self, body: bytes) -> bytes:
        running = self._so_far.copy()
        running.update(body)
        return _HEAD + running.hexdigest().encode() + body
