"""What every link takes and gives."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, Generic, NamedTuple, TypeVar

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.pipeline.model.records import By
from ensembra.providers import Destination, Provider
from ensembra.redact import redact
from ensembra.sections import Section
from ensembra.store.config.settings import of_role
from ensembra.text import one_line, some

MAX_REPLY = 2_000_000
TOO_LONG = f"the reply was over {MAX_REPLY:,} bytes"
SMALL_BILLIONS = 3  # of parameters; a model with fewer writes findings, but cannot judge code
_LONGEST_REASON = 400
_MOST_NAMES = 8
_PASSING_SECONDS = 2  # for so long, seats share a failed look-up that may pass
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
        super().__init__(one_line(redact(reason), _LONGEST_REASON))
        self.then = then
        self.wait = wait  # the seconds until another attempt could succeed, or 0 if unknown
        self.by: By | None = None  # the record of the attempt, if one was made
        self.tokens = Tokens()  # what the provider counted before the attempt failed


class NotSetUp(Fault):
    """The user has done nothing to use this link, so its absence is no news."""


class NotAllowed(Fault):
    """The user has not consented to where this link leads."""

    def __init__(self, place: Destination) -> None:
        super().__init__(f"not allowed for this project. Run `ensembra allow {place.name}`")
        self.place = place


class Request(NamedTuple):
    """One call, as a link sees it."""

    role: str
    light: bool  # a small job, on which a model should spend little thought
    sections: list[Section]
    schema: Json
    accept: Callable[[str], Json]  # turns a reply's text into the answer, or raises InvalidAnswer
    # This is told of each failed attempt that another will follow.
    setback: Callable[[Fault], None] | None = None
    complaint: str = ""  # why an earlier answer was refused, which makes this call the one repair
    model: str = ""  # in place of the link's own choice
    narrower: Json | None = None  # for a provider to enforce, though any answer to `schema` will do

    @property
    def enforced(self) -> Json:
        """Returns the schema to give to a provider that holds its model to one."""
        return self.narrower or self.schema


class Tokens(NamedTuple):
    """What a provider counted. The cached tokens are parts of the input."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @classmethod
    def total(cls, counts: Iterable[Tokens]) -> Tokens:
        return cls(*map(sum, zip(*counts)))

    def write_into(self, by: By) -> None:
        by["tokens_in"] = max(0, self.input)
        by["tokens_out"] = max(0, self.output)
        if self.cache_read > 0:
            by["cache_read"] = self.cache_read
        if self.cache_write > 0:
            by["cache_write"] = self.cache_write


@contextmanager
def counting() -> Iterator[list[Tokens]]:
    """Yields a list for the counts of an attempt's requests. A fault takes their sum with it."""
    counts: list[Tokens] = []
    try:
        yield counts
    except Fault as fault:
        fault.tokens = Tokens.total(counts)
        raise


class Reply(NamedTuple):
    """What a model said, before it is checked."""

    text: str
    model: str
    tokens: Tokens = Tokens()
    unusable: str = ""  # the reason, whatever the text says
    cut: str = ""  # the reason, if the text turns out to be incomplete


class Patience:
    """How long a call may take.

    A server that works through a queue starts the time afresh with each call that it ends.
    """

    def __init__(self, seconds: float, queued: bool = False) -> None:
        self.seconds = seconds
        self._queued = queued
        self._last_reply = float("-inf")

    def seconds_left(self, started: float) -> float:
        return max(started, self._last_reply) + self.seconds - time.monotonic()

    def require_time(self, started: float) -> None:
        """Raises `Fault` once the time is up."""
        if self.seconds_left(started) <= 0:
            raise Fault(f"timed out after {self.seconds:g} s", Then.REST_LINK)

    def note_reply(self) -> None:
        if self._queued:
            self._last_reply = time.monotonic()


class Lookups(Generic[T]):
    """Lets seats that start together share one look-up, and its failure too."""

    def __init__(self) -> None:
        self._outcomes: dict[str, T | Fault] = {}
        self._expiries: dict[str, float] = {}
        self._lock = threading.Lock()

    def once(self, name: str, look_up: Callable[[], T]) -> T:
        """Returns what the first look-up of this name returned, or raises what it raised."""
        with self._lock:
            if self._expiries.get(name, float("inf")) < time.monotonic():
                del self._outcomes[name], self._expiries[name]
            if name not in self._outcomes:
                try:
                    self._outcomes[name] = look_up()
                except Fault as fault:
                    self._outcomes[name] = fault
                    if fault.then is Then.RETRY:
                        self._expiries[name] = time.monotonic() + _PASSING_SECONDS
            outcome = self._outcomes[name]
        if isinstance(outcome, Fault):
            raise outcome
        return outcome


class Link(ABC):
    """A provider in use. Any method may raise `Fault`, with what the user can do about it."""

    reads_schema = False  # whether the model sees the schema without its being in the prompt

    def __init__(self, provider: Provider, settings: Json) -> None:
        self.provider = provider
        self.settings = settings
        seconds = settings["timeouts.local" if provider.local else "timeouts.remote"]
        self.patience = Patience(seconds, queued=provider.local)
        self.takes_narrower = True  # until the provider refuses such a schema

    def require_enabled(self) -> None:
        """Raises `NotSetUp` if the user has switched the provider off."""
        key = f"{self.provider.name}.enabled"
        if not self.settings[key]:
            raise NotSetUp(f"switched off by {key}")

    @abstractmethod
    def destination(self) -> Destination | None:
        """Returns where the link leads, if that is off this machine. Sends nothing to find out."""

    @classmethod
    def detour(cls, provider: Provider) -> Destination | None:
        """Returns the other party to which the environment sends a hosted service's calls."""
        return None

    def onward(self, model: str) -> Destination | None:
        """Returns where the provider would itself send a prompt for this model."""
        return None

    def account(self) -> str:
        """Returns what the link depends on. Links with the same account tend to fail together."""
        return self.provider.name

    def wanted_model(self, role: str) -> str:
        """Returns the model that the settings ask for: the role's own, or else the provider's."""
        own = of_role(self.settings, role, self.provider.role_model_setting)
        return str(own or self.settings[f"{self.provider.name}.model"]).strip()

    def models(self) -> list[str]:
        """Returns what the provider offers now. A row with `lists_models` promises this."""
        raise Fault("it has no list of models")

    def ladder(self, role: str) -> list[str]:
        """Returns the models to try, in order. There is at least one."""
        return [self.wanted_model(role)]

    def caution(self, role: str) -> str:
        """Returns what the user should know although the link works, if anything."""
        return ""

    def window(self, model: str) -> int | None:
        """Returns the model's window in tokens, if a brief could fill it."""
        return None

    def parameters(self, model: str) -> int:
        """Returns how many parameters the model has, or 0 if that is not known."""
        return 0

    def is_small(self, model: str) -> bool:
        return 0 < self.parameters(model) < SMALL_BILLIONS * 10**9

    @abstractmethod
    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        """Sends the prompt to the model once, and returns its reply."""


def dig(value: Any, kind: type[T], *path: str | int) -> T:
    """Returns what parsed JSON holds at a path. Anything missing or of another type is empty."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return kind()
    return value if type(value) is kind else kind()


def some_of(names: list[str]) -> str:
    """Returns the first few names for a sentence, or "none"."""
    return some(names, _MOST_NAMES) or "none"
