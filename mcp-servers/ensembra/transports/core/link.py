"""What every link takes and gives."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar, cast

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.redact import redact
from ensembra.sections import Section
from ensembra.text import one_line

CLAUDE, HAND = "claude", "hand"  # a ticket can always be issued, so a chain ends at either
MAX_REPLY = 2_000_000
TOO_LONG = f"the reply was over {MAX_REPLY:,} bytes"
T = TypeVar("T")


class Then(Enum):
    """What a fault calls for."""

    MOVE_ON = auto()  # it is about this call alone, which goes to the next link
    RETRY = auto()  # it may pass in a moment
    SHRINK = auto()  # the brief is too long for the window
    REPAIR = auto()  # the model is told what was wrong with its answer
    REST_MODEL = auto()  # no seat should try this model for a while
    REST_LINK = auto()  # nor any other model here


class Fault(Exception):  # noqa: N818
    """A link gave no usable answer. The text is the reason that the report shows."""

    def __init__(self, reason: str, then: Then = Then.MOVE_ON, wait: float = 0) -> None:
        super().__init__(one_line(redact(reason), 400))
        self.then, self.wait = then, wait
        self.by: Json = {}  # the record of the attempt, if one was made


class NotSetUp(Fault):
    """The user has done nothing to use this link, so its absence is no news."""


class NotAllowed(Fault):
    def __init__(self, place: Destination) -> None:
        super().__init__(f"not allowed for this project. Run `ensembra allow {place.name}`")
        self.place = place


class Request(NamedTuple):
    role: str
    light: bool  # a small job, on which a model should spend little thought
    sections: list[Section]
    schema: Json
    accept: Callable[[Any], Json]  # raises InvalidAnswer
    setback: Callable[[Fault], None] | None = (
        None  # told of each failed attempt that another will follow
    )
    complaint: str = ""  # why an earlier answer was refused, which makes this call the one repair
    model: str = ""  # in place of the link's own choice


class Reply(NamedTuple):
    text: str
    model: str
    tokens_in: int = 0
    tokens_out: int = 0
    unusable: str = ""  # the reason, whatever the text says
    cut: str = ""  # the reason, if the text turns out to be incomplete


class Destination(NamedTuple):
    """Somewhere off this machine. `name` is what `ensembra allow` takes."""

    name: str
    warning: str


class Patience:
    """How long a call may take. A server that works through a queue starts it afresh with each call that it ends."""

    def __init__(self, seconds: float, queued: bool = False) -> None:
        self.seconds, self._queued, self._last_reply = seconds, queued, float("-inf")

    def left(self, started: float) -> float:
        return max(started, self._last_reply) + self.seconds - time.monotonic()

    def replied(self) -> None:
        if self._queued:
            self._last_reply = time.monotonic()


class Link(ABC):
    """One provider. Any method may raise `Fault`, with what the user can do about it."""

    name: str
    queues = False  # a server of the user's own, which may take its calls in turn
    reads_schema = False  # whether the model sees the schema without its being in the prompt

    def __init__(self, settings: Json) -> None:
        self.settings = settings
        self.patience = Patience(
            settings["timeouts.local" if self.queues else "timeouts.remote"], self.queues
        )
        self._learned: dict[str, Any] = {}
        self._lock = threading.RLock()

    def once(self, name: str, find: Callable[[], T]) -> T:
        """Seats that start together share one look-up, and its failure too."""
        with self._lock:
            if name not in self._learned:
                try:
                    self._learned[name] = find()
                except Fault as fault:
                    self._learned[name] = fault
            if isinstance(self._learned[name], Fault):
                raise self._learned[name]
            return cast(T, self._learned[name])

    @abstractmethod
    def destination(self) -> Destination | None:
        """Where the link leads, if that is off this machine. Found without sending anything."""

    def onward(self, model: str) -> Destination | None:
        """Where the provider would itself send a prompt for this model."""
        return None

    def account(self) -> str:
        """Links with the same one tend to fail together."""
        return self.name

    @abstractmethod
    def wanted(self, role: str) -> str:
        """The model that the settings ask for."""

    @abstractmethod
    def models(self) -> list[str]:
        """What the provider offers now."""

    def ladder(self, role: str) -> list[str]:
        """The models to try, in order. Never empty."""
        return [self.wanted(role)]

    def caution(self, role: str) -> str:
        """What the user should know although the link works."""
        return ""

    def window(self, model: str) -> int | None:
        """In tokens, if a brief could fill it."""
        return None

    @abstractmethod
    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply: ...


def dig(value: Any, kind: type[T], *path: str | int) -> T:
    """What a reply holds at a path. Anything missing or of another type reads as empty."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return kind()
    return value if type(value) is kind else kind()


def some_of(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "") or "none"
