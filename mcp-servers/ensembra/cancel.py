"""One switch that stops sockets, child processes and waits."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ensembra.errors import Interrupted


class Cancel:
    """The switch. Any thread may throw it, and it stays thrown."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.Lock()
        self._stoppers: list[Callable[[], object]] = []

    @property
    def is_set(self) -> bool:
        return self._event.is_set()

    def set(self) -> None:
        """Throws the switch, and stops whatever is inside a `stopping` block."""
        with self._lock:
            self._event.set()
            stoppers = list(self._stoppers)
        for stop in stoppers:
            with suppress(OSError):  # it may have ended by itself a moment ago
                stop()

    def check(self) -> None:
        """Raises `Interrupted` if the switch has been thrown."""
        if self.is_set:
            raise Interrupted

    def sleep(self, seconds: float) -> None:
        """Waits, but raises `Interrupted` as soon as the switch is thrown."""
        self._event.wait(seconds)
        self.check()

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
        """Calls `stop` if the switch is thrown while the block runs."""
        with self._lock:
            self.check()
            self._stoppers.append(stop)
        try:
            yield
        finally:
            with self._lock:
                self._stoppers.remove(stop)
