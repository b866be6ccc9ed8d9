"""Fixes a run's settings and prompts, after asking for the trust and the consent that it lacks."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.pipeline.model.steps import Ask
from ensembra.store.config import grants, presets, settings, trust
from ensembra.store.config import roles as agents

ALLOW, NOT_NOW, NEVER = "allow", "not-now", "never"


def granted(run: Run, kind: str, names: list[str], question: str) -> bool:
    """Asks, and remembers a lasting answer for this project. Raises `Undecided` until the user has spoken."""
    choice = run.state.decided(
        Ask(f"{kind}:{' '.join(names)}", question, (ALLOW, NOT_NOW, NEVER), NOT_NOW)
    )
    for name in names if choice != NOT_NOW else ():
        grants.record(run.project, kind, name, choice == ALLOW)
    return choice == ALLOW


def setup(run: Run, cancel: Cancel) -> Json:
    project, options = run.project, run.state.options
    trusted = trust.accepted(project)
    if trusted is None:
        files = ", ".join(map(project.relative, trust.own_files(project)))
        question = f"This project has its own Ensembra files, new or changed: {files}. Read them first. Use them?"
        trusted = granted(run, grants.TRUST, [trust.fingerprint(project)], question)
    if not trusted:
        run.note(
            "trust",
            "The project's own settings, presets and prompts are not used: `ensembra allow project`.",
        )
    roles = agents.load(project, trusted)
    values = settings.load(project, roles, trusted)
    values.update({name: options[name] for name in ("profile", "supervised") if name in options})
    known = presets.load(project, roles, trusted)
    for place in run.new_router(values).destinations(
        [options["role"]] if "role" in options else roles
    ):
        if place.name not in grants.answers(project, grants.DESTINATIONS):
            question = f"Ensembra would send this project's code, with secrets redacted, to {place.warning} Allow it?"
            granted(run, grants.DESTINATIONS, [place.name], question)
    return {"settings": values, "roles": run.journal.put(roles), "presets": run.journal.put(known)}
