"""Gives, lists and withdraws what the user allows for one project."""

from __future__ import annotations

from typing import TypedDict

from ensembra.errors import EnsembraError, unknown
from ensembra.providers import PROVIDERS, Destination
from ensembra.redact import has_placeholder
from ensembra.store.config import grants, trust
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from ensembra.transports.core import address
from ensembra.transports.core.link import Fault
from ensembra.transports.router import Router, link_class

CHECK = "check"
PROJECT = "project"
PROBES = "probes"


class Listing(TypedDict):
    """What the user has answered for one project."""

    destinations: list[str]  # those that are allowed
    checks: list[str]  # those that are allowed
    refused: list[str]  # destinations and checks alike
    probes: bool
    project: bool | None  # whether its own files are in use, or None if it has none


def listing(project: Project) -> Listing:
    refused = []
    for kind in (grants.DESTINATIONS, grants.CHECKS):
        refused += [name for name, allowed in grants.answers(project, kind).items() if not allowed]
    return Listing(
        destinations=grants.allowed(project, grants.DESTINATIONS),
        checks=grants.allowed(project, grants.CHECKS),
        refused=refused,
        probes=bool(grants.allowed(project, grants.PROBES)),
        project=bool(trust.accepted(project)) if trust.own_files(project) else None,
    )


def rule_on_check(project: Project, command: str, allow: bool) -> str:
    """Records whether a command may run as a check, and returns what to tell the user."""
    known = grants.answers(project, grants.CHECKS)
    if command not in known:
        command = command.strip()
    if not command:
        raise EnsembraError(
            "empty-command",
            'The command is empty. Give one, as in: ensembra allow check "pytest -q"',
        )
    if allow and has_placeholder(command):
        raise EnsembraError(
            "redacted-command",
            "The command holds a placeholder for a secret. Give it with the real value.",
        )
    is_unknown = not allow and known and command not in known
    if is_unknown and not _is_found(project, command):  # or a slip would leave the real one running
        raise unknown("check", command, known)
    grants.record(project, grants.CHECKS, command, allow)
    return f"`{command}` {'now runs' if allow else 'does not run'} as one of this project's checks."


def _is_found(project: Project, command: str) -> bool:
    from ensembra.evidence.finding import detect  # here, since nothing else in `allow` needs it

    return command in detect.commands(project.root)


def rule_on_probes(project: Project, allow: bool) -> str:
    """Records whether auditors may run probes, and returns what to tell the user."""
    from ensembra.evidence.probing import sandbox  # here, since nothing else needs it

    grants.record(project, grants.PROBES, grants.PROBES, allow)
    if not allow:
        return "Auditors do not run probes in this project."
    obstacle = sandbox.obstacle()
    if obstacle:
        return f"Probes are allowed, but none will run on this machine: {obstacle}."
    return "Auditors may now run probes in this project, in a sandbox that has passed its own test."


def rule_on_project(project: Project, allow: bool) -> str:
    """Records whether the project's own files are used, and returns what to tell the user."""
    files = ", ".join(map(project.relative, trust.own_files(project)))
    if not files:
        return "This project has no settings, presets or prompts of its own."
    grants.record(project, grants.TRUST, trust.fingerprint(project), allow)
    return f"{'In use until they change' if allow else 'Not in use'}: {files}."


def rule_on_destination(project: Project, word: str, allow: bool) -> str:
    """Records whether code may go to a provider or a URL, and returns what to tell the user."""
    word = word.strip().lower()
    try:
        place = _destination_for(project, word)
        if place is None:
            return _no_consent_needed(word)
        detour = _detour_from(place)
    except Fault as fault:
        # The rest of a URL is left out, since it may hold a password.
        raise EnsembraError("unusable-address", f"{word.partition('://')[0]}: {fault}.") from None
    grants.record(project, grants.DESTINATIONS, place.name, allow)
    if not allow:
        if detour:
            grants.record(project, grants.DESTINATIONS, detour.name, False)
        return f"Nothing more goes to {place.name} from this project."
    said = f"This project's code, with secrets redacted, may now go to {place.warning}"
    if detour:
        said += (
            f"\n{PROVIDERS[place.name].origin_variable} leads elsewhere, "
            f"which this does not cover: `ensembra allow {detour.name}`"
        )
    return said


def _destination_for(project: Project, word: str) -> Destination | None:
    """Returns what the user means by a word, or None for a server on this machine."""
    named = _named_destinations()
    if word in named:
        return named[word]
    if word in PROVIDERS:
        # Consent is for its address. No project can set that, so the project's files are not read.
        settings = Configuration(project, trusted=False).settings
        switched_on = {**settings, f"{word}.enabled": True}  # consent outlasts the switch
        return Router.for_project(project, switched_on).destination(word)
    if "://" not in word:
        raise unknown("destination", word, {*named, *PROVIDERS, CHECK, PROBES, PROJECT})
    origin = address.parse(word, "this").origin
    for provider in PROVIDERS.values():
        if provider.origin == origin:
            return provider.destination
    return Destination(origin, f"the server at {origin}.")


def _named_destinations() -> dict[str, Destination]:
    """Returns the destinations to which the user consents by name, and not by address."""
    named = {}
    for provider in PROVIDERS.values():
        if provider.consent == "name":
            named[provider.name] = provider.destination
        if provider.cloud:
            named[provider.cloud.name] = provider.cloud
    return named


def _detour_from(place: Destination) -> Destination | None:
    provider = PROVIDERS.get(place.name)
    return link_class(provider).detour(provider) if provider else None


def _no_consent_needed(name: str) -> str:
    said = f"{name} is set to an address on this machine, which needs no consent."
    cloud = PROVIDERS[name].cloud
    return f"{said} For its cloud models, the name is {cloud.name}." if cloud else said
