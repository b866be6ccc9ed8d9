"""Which of a project's commands are still to be offered to the user."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from ensembra.errors import EnsembraError
from ensembra.evidence.finding.commands import kind_of_steps, split
from ensembra.evidence.finding.detect import Finder, Found
from ensembra.evidence.finding.packages import is_covered
from ensembra.evidence.finding.unfolding import unfold
from ensembra.redact import has_placeholder
from ensembra.store.config import grants
from ensembra.store.files import read_object, write_object
from ensembra.store.project import Project

MODEL = "model"  # the source of a command that a model proposed
_PROPOSALS = "proposed-checks.json"


def approved(project: Project) -> list[str]:
    """Returns the commands that may be run. One that was granted in redacted form never is."""
    return [check for check in grants.allowed(project, grants.CHECKS) if not has_placeholder(check)]


def described(finder: Finder, check: str, source: str) -> Found:
    folder, command = split(check)
    steps = unfold(finder.layout, folder, command)
    return Found(folder, command, kind_of_steps(steps) or "test", source, steps)


def known(project: Project, finder: Finder) -> list[Found]:
    """Returns what the rules find, and what a model has proposed where they found no tests."""
    proposed = finder.fit_proposals(_proposals(project, finder) or []) if finder.lacks_tests else []
    offered = {found.check for found in finder.offers}
    added = [described(finder, check, MODEL) for check in proposed if check not in offered]
    return added + finder.offers


def pending(project: Project, finder: Finder, required: Sequence[str] = ()) -> list[Found]:
    """Returns the commands that the user has not ruled on, and would want to hear of."""
    ruled = grants.answers(project, grants.CHECKS)
    found = known(project, finder)
    new = [one for one in found if one.check not in ruled]
    allowed = approved(project)
    if set(allowed) <= {*required, *(one.check for one in found)}:
        return new
    # Somebody who has chosen their own commands wants no guesses, except for a package whose tests
    # their test commands leave out.
    own = [described(finder, check, "") for check in allowed]
    steps = [step for one in own if one.kind == "test" for step in one.steps]
    covered = {one for one in finder.packages if is_covered(finder.layout, one, steps)}

    def fills_a_gap(offer: Found) -> bool:
        here = {one for one in finder.packages if one.folder == offer.folder}
        return here.isdisjoint(covered) or any(
            is_covered(finder.layout, one, offer.steps) for one in here - covered
        )

    return [one for one in new if covered and one.kind == "test" and fills_a_gap(one)]


def is_unsure(project: Project) -> bool:
    """Returns whether a model should be asked how the project's tests are run."""
    if grants.answers(project, grants.CHECKS):
        return False
    finder = Finder(project.root)
    return finder.lacks_tests and _proposals(project, finder) is None


def keep_proposals(project: Project, finder: Finder, checks: list[str]) -> None:
    """Keeps a model's answer, so that no model is asked again until the files change."""
    stored = {"files": _fingerprint(finder), "checks": checks}
    write_object(project.private(_PROPOSALS), stored)


def _proposals(project: Project, finder: Finder) -> list[str] | None:
    with suppress(EnsembraError):  # a damaged file costs one more call
        stored = read_object(project.private(_PROPOSALS))
        if isinstance(stored.get("checks"), list) and stored.get("files") == _fingerprint(finder):
            return [check for check in map(str, stored["checks"]) if not has_placeholder(check)]
    return None


def _fingerprint(finder: Finder) -> str:
    texts = [(path, finder.layout.text(path)) for path in finder.telling_files()]
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
