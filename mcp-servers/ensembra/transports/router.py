"""Chooses each seat's links, holds each to the user's consent, and makes a call through one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import FINAL_AUDITOR, ORCHESTRATOR
from ensembra.providers import CLAUDE, HAND, PROVIDERS, Destination, Provider, auto_chain
from ensembra.store.config import grants
from ensembra.store.config.settings import of_role
from ensembra.store.project import Project
from ensembra.transports.core.fit_prompt import room_in
from ensembra.transports.core.link import SMALL_BILLIONS, Fault, Link, NotAllowed, NotSetUp, Request
from ensembra.transports.retries import Answer, Attempts, Breaker

MAX_ROOM = 120_000
_ANY_OTHER_ROLE = ""  # stands for every role with no settings of its own
_DECIDING_ROLES = (FINAL_AUDITOR, ORCHESTRATOR)  # nobody checks their verdict or their criteria
_TOO_SMALL = f"has fewer than {SMALL_BILLIONS} billion parameters, too few to judge code"


def link_class(provider: Provider) -> type[Link]:
    """Returns the class that speaks to a provider, which is the `LINK` of its module."""
    module = "coding_cli" if provider.cli else provider.name.replace("-", "_")
    found: type[Link] = import_module(f"ensembra.transports.providers.{module}").LINK
    return found


class Router:
    """The links under one set of settings, each known by the name that it has in a chain.

    For `claude`, everything but `chain` is about `claude -p`. Sub-agents are the conductor's
    business. `allowed` returns the names of the destinations that have the user's consent now.
    """

    def __init__(self, settings: Json, allowed: Callable[[], list[str]]) -> None:
        self._settings = settings
        self._allowed = allowed
        self._local_only = settings["profile"] == "local"
        self._lock = threading.Lock()
        self._occasion: int | None = None
        self._queued: dict[Cancel, tuple[str, str]] = {}  # each call's link and model
        self._start_afresh()

    @classmethod
    def for_project(cls, project: Project, settings: Json) -> Router:
        """Returns a router that goes by what the user allows for the project at each call."""
        return cls(settings, lambda: grants.allowed(project, grants.DESTINATIONS))

    def renew(self, occasion: int) -> None:
        """Forgets every failure and look-up, since the user may have mended something.

        Every seat of a visit asks for this, so it is done only once for an occasion.
        """
        with self._lock:
            if occasion != self._occasion:
                self._start_afresh()
                self._occasion = occasion

    def _start_afresh(self) -> None:
        self._links = {
            name: link_class(provider)(provider, self._settings)
            for name, provider in PROVIDERS.items()
        }
        self._breakers = {name: Breaker() for name in PROVIDERS}

    def chain(self, role: str) -> list[str]:
        """Returns the links that a role tries, in order."""
        chosen: list[str] = list(dict.fromkeys(of_role(self._settings, role, "chain")))
        if self._local_only:
            return self._local_chain(chosen)
        if chosen:
            return chosen
        profile = self._settings["profile"]
        if profile == "claude" or role == FINAL_AUDITOR:
            return [CLAUDE]
        if profile == "mixed":
            own = [name for name, provider in PROVIDERS.items() if role in provider.mixed_roles]
            return [*own, CLAUDE]
        return auto_chain()

    def _local_chain(self, chosen: list[str]) -> list[str]:
        """Returns the local links among those chosen, or else all that are set up, and a ticket."""
        local = {name: provider for name, provider in PROVIDERS.items() if provider.local}
        links = [link for link in chosen if link in local]
        if not links:
            links = [name for name, provider in local.items() if self._has_what_it_needs(provider)]
        return [*links, HAND if HAND in chosen else CLAUDE]

    def _has_what_it_needs(self, provider: Provider) -> bool:
        return not provider.needs or bool(self._settings.get(provider.needs))

    def providers(self, role: str) -> Iterator[str]:
        """Yields the links that come before any ticket."""
        for link in self.chain(role):
            if link in (CLAUDE, HAND):
                return
            yield link

    def _working_providers(self, role: str) -> Iterator[str]:
        return (link for link in self.providers(role) if not self.obstacle(link, role))

    def _require_consent(self, place: Destination | None) -> None:
        if place is None:
            return
        if self._local_only:
            raise Fault(f"the local profile sends nothing to {place.name}")
        if place.name not in self._allowed():
            raise NotAllowed(place)

    def _next_model(self, link: str, role: str, instead: str = "") -> str:
        """Returns the model to try now, or raises the `Fault` that is in the way.

        `instead` names the only model that may be tried.
        """
        transport = self._links[link]
        self._require_consent(transport.destination())
        self._require_consent(transport.onward(instead or transport.wanted_model(role)))
        model = self._breakers[link].first_awake([instead] if instead else transport.ladder(role))
        if role in _DECIDING_ROLES and transport.is_small(model):
            fix = f"Set performers.{role}.{transport.provider.role_model_setting} to a larger one"
            raise Fault(f"{model} {_TOO_SMALL}, so it cannot be the {role}. {fix}")
        return model

    def obstacle(self, link: str, role: str) -> Fault | None:
        """Returns why this link cannot be tried, if it cannot."""
        if link == HAND:
            return None
        try:
            self._next_model(link, role)
        except Fault as fault:
            return fault
        return None

    def absent(self, link: str, role: str) -> str | None:
        """Returns the text of the link's obstacle, if it has one."""
        fault = self.obstacle(link, role)
        return str(fault) if fault else None

    def is_expected(self, role: str, obstacle: Fault) -> bool:
        """Says whether the user has tried to make a link work, and so would want to hear of it."""
        if self._settings["profile"] != "auto" or of_role(self._settings, role, "chain"):
            return True
        return not isinstance(obstacle, NotSetUp)

    def holder(self, role: str, hosted: bool) -> str | None:
        """Returns the link that is expected to answer. `hosted` means that sub-agents can."""
        for link in self.chain(role):
            if (link == CLAUDE and hosted) or not self.obstacle(link, role):
                return link
            if link == CLAUDE:
                return HAND
        return None

    def describe(self, link: str, role: str) -> str:
        """Returns, in words, the models of a link that has no obstacle."""
        transport = self._links[link]
        window = transport.window(transport.wanted_model(role))
        models = ", then ".join(transport.ladder(role))
        return f"{models}, with a window of {window:,} tokens" if window else models

    def model(self, link: str, role: str) -> str:
        """Returns the model that a call would start with."""
        try:
            return self._next_model(link, role)
        except Fault:
            return self._links[link].wanted_model(role)

    def wanted_model(self, link: str, role: str) -> str:
        """Returns the model that the settings ask for, whether or not it can be had."""
        return self._links[link].wanted_model(role)

    def is_small(self, link: str, role: str) -> bool:
        """Says whether the role's model, at a link with no obstacle, is too small to rely on."""
        return self._links[link].is_small(self.wanted_model(link, role))

    def models(self, link: str) -> list[str]:
        """Returns what a provider offers now. Raises `Fault` if it cannot be asked."""
        self._require_consent(self.destination(link))
        return self._links[link].models()

    def destination(self, link: str) -> Destination | None:
        return self._links[link].destination()

    def destinations(self, roles: Iterable[str]) -> list[Destination]:
        """Returns what these seats need the user's consent for."""
        if self._local_only:
            return []
        places = {}
        for role in roles:
            for link in self.providers(role):
                for place in self._places(link, role):
                    places[place.name] = place
        return list(places.values())

    def _places(self, link: str, role: str) -> Iterator[Destination]:
        """Yields where a call would take text, as far as that can be found out."""
        transport = self._links[link]
        with suppress(Fault):
            server = transport.destination()
            if server:
                yield server
            # A remote server is asked where it forwards only once it is allowed.
            if server is None or server.name in self._allowed():
                onward = transport.onward(transport.wanted_model(role))
                if onward:
                    yield onward

    def cautions(self, roles: Iterable[str]) -> list[str]:
        """Returns what the user should know about the links that do work, each thing once."""
        found: list[str] = []
        for role in roles:
            found += self._cautions_for(role)
        return list(dict.fromkeys(found))

    def _cautions_for(self, role: str) -> Iterator[str]:
        first = next(self._working_providers(role), None)
        if first is None:
            return
        caution = self._links[first].caution(role)
        if caution:
            yield caution
        if self.is_small(first, role):
            model = self.wanted_model(first, role)
            yield f"{model} {_TOO_SMALL}. What it says is advice, and stops nothing."
        account = self._links[first].account()
        for link in self.providers(role):
            # The account is compared first, because finding an obstacle may ask a server.
            if link != first and self._depends_on(link, account) and not self.obstacle(link, role):
                yield f"{link} is a weak backup for {first}: both depend on {account}."

    def _depends_on(self, link: str, account: str) -> bool:
        try:
            return self._links[link].account() == account
        except Fault:
            return False

    def room(self) -> int:
        """Returns the characters of diff or source that every link in use can hold in a brief."""
        room = MAX_ROOM
        for role in self._roles_that_may_differ():
            for link in self._working_providers(role):
                window = self._links[link].window(self.model(link, role))
                if window:
                    room = min(room, room_in(window))
        return room

    def _roles_that_may_differ(self) -> set[str]:
        """Returns the roles that a setting or a profile names, and one that stands for the rest."""
        roles = {key.split(".")[1] for key in self._settings if key.startswith("performers.")}
        for provider in PROVIDERS.values():
            roles.update(provider.mixed_roles)
        return roles | {_ANY_OTHER_ROLE}

    @contextmanager
    def queued(self, switch: Cancel, link: str, role: str) -> Iterator[None]:
        """Lets `drop_queued` throw a call's switch while the block runs."""
        self._queued[switch] = (link, self.wanted_model(link, role))
        try:
            yield
        finally:
            del self._queued[switch]

    def drop_queued(self, link: str, role: str) -> None:
        """Ends the calls that are waiting for this role's model."""
        for switch, waits_for in self._queued.copy().items():
            if waits_for == (link, self.wanted_model(link, role)):
                switch.set()

    def call(self, link: str, request: Request, cancel: Cancel) -> Answer:
        """Returns the accepted answer and the record of who gave it. Raises `Fault`."""
        attempts = Attempts(self._links[link], self._breakers[link], request, cancel)
        return attempts.answer(lambda: self._next_model(link, request.role, request.model))
