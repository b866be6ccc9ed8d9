"""Settings that are valid one by one, and cannot work together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ensembra.errors import unknown
from ensembra.json_schema import Json
from ensembra.pipeline.model.modes import MODES
from ensembra.providers import CLAUDE, HAND, PROVIDERS
from ensembra.store.config.settings import of_role

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import Preset


def default_presets(presets: Mapping[str, Preset]) -> tuple[str, ...]:
    """Returns what `preset` may be. A review or a handover cannot take an ordinary request."""
    usable = [name for name, preset in presets.items() if MODES[preset["mode"]].open_to_triage]
    return ("auto", *usable)


def among(settings: Json, roles: Iterable[str], presets: Mapping[str, Preset]) -> list[str]:
    """Returns a sentence for each conflict, with what to do about it."""
    found: list[str] = []
    for role in roles:
        found += _in_chain(settings, role)
    choices = default_presets(presets)
    if settings["preset"] not in choices:
        found.append(str(unknown("preset value", settings["preset"], choices)))
    for name, preset in presets.items():
        seats = preset["seats"]
        if seats and not any(of_role(settings, role, "enabled") for role in seats):
            found.append(
                f"The {name} preset needs a seat. Keep one of these on: {', '.join(seats)}."
            )
    return found


def _in_chain(settings: Json, role: str) -> Iterator[str]:
    key = f"performers.{role}.chain"
    chain = of_role(settings, role, "chain")
    for name, provider in PROVIDERS.items():
        if name in chain and provider.needs and not settings[provider.needs]:
            yield (
                f"{key} names {name}, which needs {provider.needs}. "
                f"Set that, or take {name} out of the chain."
            )
    if chain and not any(settings.get(f"{link}.enabled", True) for link in chain):
        yield (
            f"{key} needs a link that is on. "
            f"Keep {' or '.join(chain)} on, or add {CLAUDE} to the chain."
        )
    for link in (CLAUDE, HAND):
        if link in chain[:-1]:
            yield f"{key} never gets past {link}. Put {link} last."
