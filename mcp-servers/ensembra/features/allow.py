"""Gives, lists and withdraws what the user allows for one project."""

from __future__ import annotations

from ensembra.errors import EnsembraError, unknown
from ensembra.json_schema import Json
from ensembra.store.config import grants, roles, settings, trust
from ensembra.store.project import Project
from ensembra.transports.core import address
from ensembra.transports.core.link import Destination, Fault
from ensembra.transports.providers.coding_cli_table import CODING_CLIS
from ensembra.transports.providers.gemini import AT_GOOGLE, BASE_URL, GOOGLE, other_party
from ensembra.transports.providers.ollama import CLOUD
from ensembra.transports.router import Router

CHECK, PROJECT = "check", "project"
_BY_ADDRESS = (
    "ollama",
    "openai",
)  # consent is for the address, so that it does not follow a change of server
_BY_NAME = {
    **{place.name: place for place in (AT_GOOGLE, CLOUD)},
    **{name: Destination(name, cli.warning) for name, cli in CODING_CLIS.items()},
}


def listing(project: Project) -> Json:
    kinds = (grants.DESTINATIONS, grants.CHECKS)
    refused = [
        name for kind in kinds for name, yes in grants.answers(project, kind).items() if not yes
    ]
    own = bool(trust.accepted(project)) if trust.own_files(project) else None
    return {
        **{kind: grants.allowed(project, kind) for kind in kinds},
        "refused": refused,
        PROJECT: own,
    }


def rule_on_check(project: Project, command: str, allow: bool) -> str:
    known = grants.answers(project, grants.CHECKS)
    if not command.strip():
        raise EnsembraError(
            'The command is empty. Give one, as in: ensembra allow check "pytest -q"'
        )
    if not allow and known and command not in known:  # or a slip would leave the real one running
        raise unknown("check", command, known)
    grants.record(project, grants.CHECKS, command, allow)
    return f"`{command}` {'now runs' if allow else 'does not run'} as one of this project's checks."


def rule_on_project(project: Project, allow: bool) -> str:
    files = ", ".join(map(project.relative, trust.own_files(project)))
    if not files:
        return "This project has no settings, presets or prompts of its own."
    grants.record(project, grants.TRUST, trust.fingerprint(project), allow)
    return f"{'In use until they change' if allow else 'Not in use'}: {files}."


def rule_on_destination(project: Project, word: str, allow: bool) -> str:
    word = word.strip().lower()
    try:
        place = _named(project, word)
        detour = other_party() if place == AT_GOOGLE else None
    except Fault as fault:
        raise EnsembraError(f"{word.partition('://')[0]}: {fault}.") from None
    if place is None:
        cloud = f" For its cloud models, the name is {CLOUD.name}." * (word == "ollama")
        return f"{word} is set to an address on this machine, which needs no consent.{cloud}"
    grants.record(project, grants.DESTINATIONS, place.name, allow)
    if not allow:
        if detour:
            grants.record(project, grants.DESTINATIONS, detour.name, False)
        return f"Nothing more goes to {place.name} from this project."
    more = (
        f"\n{BASE_URL} leads elsewhere, which this does not cover: `ensembra allow {detour.name}`"
        if detour
        else ""
    )
    return f"This project's code, with secrets redacted, may now go to {place.warning}{more}"


def _named(project: Project, word: str) -> Destination | None:
    if word in _BY_NAME:
        return _BY_NAME[word]
    if word in _BY_ADDRESS:
        values = settings.load(
            project, roles.load(project, False), False
        )  # no project can set an address
        return Router(values, list).destination(word)
    if "://" not in word:
        raise unknown("destination", word, [*_BY_NAME, *_BY_ADDRESS, CHECK, PROJECT])
    origin = address.parse(word, "this").origin
    return AT_GOOGLE if origin == GOOGLE else Destination(origin, f"the server at {origin}.")
