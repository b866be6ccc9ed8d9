"""A real review of one case in a scratch project, held at the audit for any model to sit in."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from ensembra.cancel import Cancel
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.features.audition.cases import Case, lay_out
from ensembra.json_schema import Json
from ensembra.providers import HAND, PROVIDERS
from ensembra.store.config import grants, trust
from ensembra.store.config.configuration import Configuration
from ensembra.store.config.declarations import SETTINGS
from ensembra.store.files import write_object
from ensembra.store.folders import remove_folder
from ensembra.store.project import Project

# Settings without which a review would ask the providers for their windows.
PROVIDERS_OFF = {f"{name}.enabled": False for name in PROVIDERS if f"{name}.enabled" in SETTINGS}


def on_one_chain(roles: Iterable[str], chain: list[str]) -> Json:
    """Returns settings that put these roles on one chain, whatever the user's own say."""
    return {"profile": "auto", **{f"performers.{role}.chain": chain for role in roles}}


def configure(project: Project, settings: Json) -> None:
    """Writes a scratch project's settings, accepts its files and turns its tests down."""
    write_object(project.own("config.json"), {"supervised": False, **settings})
    trust.accept(project)
    # With the tests turned down, no model is asked how to run them before the audit.
    grants.record(project, grants.CHECKS, "make test", False)


@contextmanager
def held_at_audit(case: Case, settings: Json) -> Iterator[Run]:
    """Yields a review that waits for its auditors, and removes every trace of it afterwards.

    Every seat is by hand and every question is refused, so getting there calls no model and runs
    no check.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ensembra-"))
        lay_out(case, folder)
        conductor = Conductor(folder, hosted=False)
        stack.callback(remove_folder, conductor.project.private())
        stack.callback(conductor.interrupt)
        roles = Configuration(conductor.project, trusted=False).roles
        configure(conductor.project, {**settings, **PROVIDERS_OFF, **on_one_chain(roles, [HAND])})
        yield _review_up_to_audit(conductor, case)


def _review_up_to_audit(conductor: Conductor, case: Case) -> Run:
    driver = conductor.driver(conductor.start(["review", "--", case.request]))
    while True:
        reply = driver.advance(math.inf, Cancel(), lambda line: None)
        if reply["step"] == "dispatch":
            return driver.run
        question = driver.run.state.question
        if not (question and question.unattended):
            raise EnsembraError(
                "case-not-audited", f"The case {case.name} did not reach its audit: {reply['say']}"
            )
        with conductor.opened(reply["run"]) as run:
            decisions.decide_unattended(run, question)
