"""Settings that are valid one by one, and cannot work together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ensembra.errors import unknown
from ensembra.json_schema import Json
from ensembra.store.config.settings import of_role


def default_presets(presets: dict[str, Json]) -> tuple[str, ...]:
    """What `preset` may be. A review or a handover is no way to take an ordinary request."""
    return (
        "auto",
        *(name for name, preset in presets.items() if preset["mode"] in ("change", "analysis")),
    )


def among(settings: Json, roles: Iterable[str], presets: dict[str, Json]) -> list[str]:
    found = [fault for role in roles for fault in _chain(settings, role)]
    if settings["preset"] not in default_presets(presets):
        found.append(str(unknown("preset value", settings["preset"], default_presets(presets))))
    for name, preset in presets.items():
        if preset["seats"] and not any(
            of_role(settings, role, "enabled") for role in preset["seats"]
        ):
            found.append(
                f"The {name} preset needs a seat. Keep one of these on: {', '.join(preset['seats'])}."
            )
    return found


def _chain(settings: Json, role: str) -> Iterator[str]:
    key, chain = f"performers.{role}.chain", of_role(settings, role, "chain")
    if "openai" in chain and not settings["openai.endpoint"]:
        yield f"{key} names openai, which needs openai.endpoint. Set that, or take openai out of the chain."
    if chain and not any(settings.get(f"{link}.enabled", True) for link in chain):
        yield f"{key} needs a link that is on. Keep {' or '.join(chain)} on, or add claude to the chain."
    for link in ("claude", "hand"):
        if link in chain[:-1]:
            yield f"{key} never gets past {link}. Put {link} last."
