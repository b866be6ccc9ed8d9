"""A real review of one case in a scratch project, held at the audit so that any model can be put in a seat."""

from __future__ import annotations

import shutil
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
from ensembra.providers import HAND
from ensembra.store.config import roles as agents
from ensembra.store.config import trust
from ensembra.store.files import write_object
from ensembra.store.project import Project

NO_PROVIDERS = {
    "gemini.enabled": False,
    "ollama.enabled": False,
}  # or a review would ask them for their windows


def seated(roles: Iterable[str], chain: list[str]) -> Json:
    """Settings that put these roles on one chain, whatever the user's own say."""
    return {"profile": "auto", **{f"performers.{role}.chain": chain for role in roles}}


def configure(project: Project, values: Json) -> None:
    write_object(project.own("config.json"), {"supervised": False, **values})
    trust.accept(project)


@contextmanager
def held_at_audit(case: Case, values: Json) -> Iterator[Run]:
    """Every seat is by hand and every question is refused, so getting there calls no model and runs no check."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ensembra-"))
        lay_out(case, folder)
        conductor = Conductor(folder, hosted=False)
        stack.callback(shutil.rmtree, conductor.project.private(), ignore_errors=True)
        stack.callback(conductor.interrupt)
        configure(
            conductor.project,
            {**values, **NO_PROVIDERS, **seated(agents.load(conductor.project, False), [HAND])},
        )
        driver = conductor.driver(conductor.start(["review", "--", case.request]))
        while True:
            step = driver.advance(float("inf"), Cancel(), lambda line: None)
            question = driver.run.state.question
            if step["step"] == "dispatch":
                break
            if not (question and question.unattended):
                raise EnsembraError(f"The case {case.name} did not reach its audit: {step['say']}")
            with conductor.opened(step["run"]) as run:
                decisions.decide(run, question.unattended, "", question.key)
        yield driver.run
