"""Chooses each seat's links, holds each to the user's consent, and makes a call through one of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import FINAL_AUDITOR
from ensembra.store.config.settings import of_role
from ensembra.transports.core.fit_prompt import room_in
from ensembra.transports.core.link import (
    CLAUDE,
    HAND,
    Destination,
    Fault,
    Link,
    NotAllowed,
    NotSetUp,
    Request,
)
from ensembra.transports.providers.coding_cli import Program
from ensembra.transports.providers.coding_cli_table import CODING_CLIS
from ensembra.transports.providers.gemini import Gemini
from ensembra.transports.providers.ollama import Ollama
from ensembra.transports.providers.openai import OpenAI
from ensembra.transports.retries import Attempts, Breaker

MAX_ROOM = 120_000
_MIXED = {"architect": "gemini", "security": "ollama", "qa": "ollama"}


class Router:
    """For `claude`, everything but `chain` is about `claude -p`. Sub-agents are the conductor's business."""

    def __init__(self, settings: Json, allowed: Callable[[], list[str]]) -> None:
        self._settings, self._allowed = settings, allowed
        self._local = settings["profile"] == "local"
        self._lock = threading.Lock()
        self._occasion: int | None = None
        self.renew(-1)

    def renew(self, occasion: int) -> None:
        """Forgets every failure and look-up, once for an occasion: the user may have mended something."""
        with self._lock:
            if occasion != self._occasion:
                links: dict[str, Link] = {
                    kind.name: kind(self._settings) for kind in (Gemini, Ollama, OpenAI)
                }
                self._links = {
                    **links,
                    **{name: Program(self._settings, name) for name in CODING_CLIS},
                }
                self._breakers = {name: Breaker() for name in self._links}
                self._occasion = occasion

    def chain(self, role: str) -> list[str]:
        profile = self._settings["profile"]
        chosen: list[str] = list(dict.fromkeys(of_role(self._settings, role, "chain")))
        if self._local:
            usual = ["ollama", "openai"] if self._settings["openai.endpoint"] else ["ollama"]
            return [
                *([link for link in chosen if link in ("ollama", "openai")] or usual),
                HAND if HAND in chosen else CLAUDE,
            ]
        if chosen:
            return chosen
        if profile == "claude" or role == FINAL_AUDITOR:
            return [CLAUDE]
        if profile == "mixed":
            return [_MIXED[role], CLAUDE] if role in _MIXED else [CLAUDE]
        return ["gemini", "ollama", CLAUDE]

    def providers(self, role: str) -> Iterator[str]:
        """The links that come before any ticket."""
        for link in self.chain(role):
            if link in (CLAUDE, HAND):
                return
            yield link

    def _require(self, place: Destination | None) -> None:
        if place and self._local:
            raise Fault(f"the local profile sends nothing to {place.name}")
        if place and place.name not in self._allowed():
            raise NotAllowed(place)

    def _next_model(self, link: str, role: str, instead: str = "") -> str:
        provider = self._links[link]
        self._require(provider.destination())
        self._require(provider.onward(instead or provider.wanted(role)))
        return self._breakers[link].first_awake([instead] if instead else provider.ladder(role))

    def obstacle(self, link: str, role: str) -> Fault | None:
        """Why this link cannot be tried, if it cannot."""
        try:
            if link != HAND:
                self._next_model(link, role)
        except Fault as fault:
            return fault
        return None

    def absent(self, link: str, role: str) -> str | None:
        fault = self.obstacle(link, role)
        return str(fault) if fault else None

    def is_expected(self, role: str, obstacle: Fault) -> bool:
        """Whether the user has done something to make this link work, and so would want to hear that it does not."""
        asked_for = self._settings["profile"] != "auto" or of_role(self._settings, role, "chain")
        return bool(asked_for) or not isinstance(obstacle, NotSetUp)

    def holder(self, role: str, hosted: bool) -> str | None:
        """The link that is expected to answer. `hosted` means that sub-agents can."""
        for link in self.chain(role):
            if (link == CLAUDE and hosted) or not self.obstacle(link, role):
                return link
            if link == CLAUDE:
                return HAND
        return None

    def describe(self, link: str, role: str) -> str:
        """The models of a link that has no obstacle."""
        provider = self._links[link]
        window = provider.window(provider.wanted(role))
        return ", then ".join(provider.ladder(role)) + (
            f", with a window of {window:,} tokens" if window else ""
        )

    def model(self, link: str, role: str) -> str:
        """The one that a call would start with."""
        try:
            return self._next_model(link, role)
        except Fault:
            return self._links[link].wanted(role)

    def models(self, link: str) -> list[str]:
        """What a provider offers now. Raises `Fault` if it cannot be asked."""
        self._require(self.destination(link))
        return self._links[link].models()

    def destination(self, link: str) -> Destination | None:
        return self._links[link].destination()

    def _places(self, link: str, role: str) -> list[Destination]:
        """Where a call would take text. A remote server is asked where it forwards only once it is allowed."""
        provider, found = self._links[link], []
        with suppress(Fault):
            found.append(provider.destination())
            if not found[0] or found[0].name in self._allowed():
                found.append(provider.onward(provider.wanted(role)))
        return list(filter(None, found))

    def destinations(self, roles: Iterable[str]) -> list[Destination]:
        """What these seats need the user's consent for."""
        pairs = (
            [] if self._local else [(link, role) for role in roles for link in self.providers(role)]
        )
        return list({place.name: place for pair in pairs for place in self._places(*pair)}.values())

    def cautions(self, roles: Iterable[str]) -> list[str]:
        """What the user should know about the links that do work."""
        found = []
        for role in roles:
            first = next(
                (link for link in self.providers(role) if not self.obstacle(link, role)), None
            )
            if first:
                account = self._links[first].account()
                found.append(self._links[first].caution(role))
                for link in self.providers(role):
                    with suppress(Fault):
                        if (
                            link != first
                            and self._links[link].account() == account
                            and not self.obstacle(link, role)
                        ):
                            found.append(
                                f"{link} is a weak backup for {first}: both depend on {account}."
                            )
        return list(filter(None, dict.fromkeys(found)))

    def room(self) -> int:
        """The characters of diff or source that any link in use can hold beside the rest of a brief."""
        named = {key.split(".")[1] for key in self._settings if key.startswith("performers.")}
        windows = [
            self._links[link].window(self.model(link, role))
            for role in (
                *named,
                *_MIXED,
                "",
            )  # the last stands for every role with no settings of its own
            for link in self.providers(role)
            if not self.obstacle(link, role)
        ]
        return min([MAX_ROOM, *map(room_in, filter(None, windows))])

    def call(self, link: str, request: Request, cancel: Cancel) -> tuple[Json, Json]:
        """The accepted answer and the record of who gave it. Raises `Fault`."""
        attempts = Attempts(self._links[link], self._breakers[link], request, cancel)
        return attempts.answer(lambda: self._next_model(link, request.role, request.model))
