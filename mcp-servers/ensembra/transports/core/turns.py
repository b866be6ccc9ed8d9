"""Lets calls to one server run side by side, until it turns out to have room for only one."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.cancel import Cancel
from ensembra.transports.core.link import Patience

_POLL_SECONDS = 0.1  # how soon a waiting call notices that it was cancelled


class Turns:
    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._changed = threading.Condition()
        self._under_way = 0
        self._one_at_a_time = False

    def go_one_at_a_time(self) -> None:
        with self._changed:
            self._one_at_a_time = True

    @contextmanager
    def take(self, cancel: Cancel) -> Iterator[bool]:
        """Waits until a call may begin, and yields whether it has the server to itself."""
        started = time.monotonic()
        with self._changed:
            while self._one_at_a_time and self._under_way:
                cancel.check()
                self._patience.require_time(started)
                self._changed.wait(_POLL_SECONDS)
            self._under_way += 1
            is_alone = self._one_at_a_time
        try:
            yield is_alone
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()
