"""Tells the user's own journals from ones that came with a clone or were edited.

Each line starts with a hash, under the user's key, of the rest of that line and of everything before it. So the last
line vouches for the whole file.
"""

from __future__ import annotations

import json
import os
from _blake2 import blake2b

from ensembra.json_schema import Json
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import home

_HEAD, _LENGTH = b'{"seal":"', 32
_BODY = len(_HEAD) + _LENGTH


def seal_key() -> bytes:
    """Empty until this user has started a run."""
    try:
        with open(home("seal.key"), "rb") as file:
            return file.read(32)
    except FileNotFoundError:
        return b""


def made_key() -> bytes:
    with Lock(home("seal.lock")):
        if not seal_key():
            write_atomic(home("seal.key"), os.urandom(32), 0o600)
        return seal_key()


class Seal:
    def __init__(self, key: bytes) -> None:
        self._keyed = bool(key)
        self._so_far = blake2b(key=key, digest_size=_LENGTH // 2)

    def _sealed(self, body: bytes) -> bytes:
        running = self._so_far.copy()
        running.update(body)
        return _HEAD + running.hexdigest().encode() + body

    def line(self, event: Json) -> bytes:
        """The event as the next line. It counts once it has been given to `take`."""
        return self._sealed(b'",' + json.dumps(event, separators=(",", ":")).encode()[1:] + b"\n")

    def take(self, lines: bytes) -> bool:
        """Adds whole lines, and says whether everything so far is as this user's Ensembra wrote it."""
        start = lines.rfind(b"\n", 0, -1) + 1
        self._so_far.update(lines[:start])
        last = lines[start:]
        holds = self._keyed and last == self._sealed(last[_BODY:])
        self._so_far.update(last)
        return holds
