"""Finds the models that can be tried, in the order in which they should be."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ensembra.errors import EnsembraError, unknown
from ensembra.json_schema import Json
from ensembra.providers import PROVIDERS
from ensembra.store.project import Project
from ensembra.transports.core.link import Fault
from ensembra.transports.providers.gemini_models import LADDER
from ensembra.transports.router import Router

# Those that can say which models they have, and on which a seat can name its own.
_LINKS = [name for name, row in PROVIDERS.items() if row.lists_models and row.role_model_help]


class Model(NamedTuple):
    link: str
    name: str

    @classmethod
    def named(cls, link: str, name: str) -> Model:
        """Returns the model without the ending that its provider lists and people leave out."""
        provider = PROVIDERS.get(link)
        return cls(link, name.removesuffix(provider.implied_tag) if provider else name)

    def setting_for(self, seat: str) -> str:
        """Returns the key by which a seat chooses its model at this one's provider."""
        return f"performers.{seat}.{PROVIDERS[self.link].role_model_setting}"

    def __str__(self) -> str:
        return f"{self.link}:{self.name}"


class Lineup:
    """The models within reach of some seats, under a project's settings and consent."""

    def __init__(self, project: Project, settings: Json, seats: list[str]) -> None:
        self._project = project
        self._settings = settings
        self._seats = seats
        self._usual_router = Router.for_project(project, settings)
        self.skipped: list[str] = []  # why each provider or model was left out

    def router_with(self, model: Model) -> Router:
        """Returns a router under which every one of the seats has chosen this model."""
        chosen = {model.setting_for(seat): model.name for seat in self._seats}
        return Router.for_project(self._project, {**self._settings, **chosen})

    def replaceable_holder(self, seat: str) -> Model | None:
        """Returns the model that answers for a seat today, if Claude could be put in its place."""
        if self._settings["profile"] == "local":
            return None
        router = self._usual_router
        for link in router.providers(seat):
            if not router.absent(link, seat):
                return Model.named(link, router.model(link, seat))
        return None

    def find_reachable(self, named: list[Model]) -> list[Model]:
        """Returns those that can be called, among the named models or else all that are offered."""
        for model in named:
            if model.link not in _LINKS:
                raise unknown("provider", model.link, _LINKS)
        reachable = []
        for model in named or self._fetch_offered():
            reason = self.router_with(model).absent(model.link, self._seats[0])
            if reason:
                self.skipped.append(f"{model} was skipped: {reason}")
            else:
                reachable.append(model)
        if not reachable:
            raise EnsembraError(
                "no-model-to-audition",
                f"There is no model to audition. {'; '.join(self.skipped)}. See `ensembra doctor`.",
            )
        return _providers_in_turn(reachable)

    def _fetch_offered(self) -> list[Model]:
        offered = []
        for link in _LINKS:
            try:
                names = self._usual_router.models(link)
            except Fault as fault:
                self.skipped.append(f"{link} was skipped: {fault}")
            else:
                offered += self._likeliest_first(link, names)
        return offered

    def _likeliest_first(self, link: str, names: list[str]) -> list[Model]:
        """Returns the models in use, then those that a run would step down to, then the rest."""
        in_use = {Model.named(link, self._usual_router.model(link, seat)) for seat in self._seats}
        models = [Model.named(link, name) for name in names]
        return sorted(models, key=lambda model: (model not in in_use, model.name not in LADDER))


def _providers_in_turn(models: list[Model]) -> list[Model]:
    """Returns each provider's first model, then each one's second, and so on.

    That way one long list does not use up the calls.
    """
    counts = Counter[str]()
    places = {}
    for model in models:
        places[model] = counts[model.link]
        counts[model.link] += 1
    return sorted(models, key=lambda model: places[model])
