"""Fixes a run's settings and prompts, after asking for the trust and the consent that it lacks."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.evidence.finding.commands import quoted
from ensembra.json_schema import Json
from ensembra.pipeline.model.facts import SetupFacts
from ensembra.store.config import grants, trust
from ensembra.store.config.configuration import Configuration
from ensembra.store.config.settings import misnamed


def set_up(run: Run, cancel: Cancel) -> SetupFacts:
    options = run.state.options
    configuration = Configuration(run.project, _ask_for_trust(run))
    for warning in misnamed(run.project):
        run.note("trust", warning)  # the topic of files that are not in use
    settings = dict(configuration.settings)
    if "profile" in options:
        settings["profile"] = options["profile"]
    if "supervised" in options:
        settings["supervised"] = options["supervised"]
    presets = configuration.presets
    roles = [options["role"]] if "role" in options else list(configuration.roles)
    _ask_for_consent(run, settings, roles)
    return {
        "settings": settings,
        "roles": run.journal.put(configuration.roles),
        "presets": run.journal.put(presets),
    }


def _ask_for_trust(run: Run) -> bool:
    """Returns whether the project's own files may be used, asking if they are new or changed."""
    project = run.project
    trusted = trust.accepted(project)
    if trusted is None:
        files = ", ".join(map(project.relative, trust.own_files(project)))
        question = (
            f"This project has its own Ensembra files, new or changed: {files}. Read them first. "
            "Use them?"
        )
        advice = (
            "This run goes on without them. To use them in later runs:\n  ensembra allow project"
        )
        trusted = run.ask_for_grant(grants.TRUST, [trust.fingerprint(project)], question, advice)
    if not trusted:
        unused = "The project's own settings, presets and prompts are not used"
        run.note("trust", f"{unused}: `ensembra allow project`.")
    return trusted


def _ask_for_consent(run: Run, settings: Json, roles: list[str]) -> None:
    """Asks about each place that these roles could send code to, if it is still undecided."""
    for place in run.start_router(settings).destinations(roles):
        if place.name not in grants.answers(run.project, grants.DESTINATIONS):
            question = (
                "Ensembra would send this project's code, with secrets redacted, to "
                f"{place.warning} Allow it?"
            )
            advice = (
                "Nothing is sent there, and its seats go to the next link in their chains. "
                f"To allow it:\n  ensembra allow {quoted(place.name)}"
            )
            run.ask_for_grant(grants.DESTINATIONS, [place.name], question, advice)
