"""The change that a review is about, as two trees that hold only the files that differ."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.conductor.run import Run
from ensembra.evidence import revisions
from ensembra.evidence.trees import EMPTY, Trees
from ensembra.evidence.working import PLAIN
from ensembra.git import OWN_FOLDER
from ensembra.pipeline.kinds import is_cache
from ensembra.pipeline.steps import Json
from ensembra.store.project import Project

_DATED = r"(?:reports/(?:tasks|daily|weekly)|requests|transfer)/\d{4}-[^/]*\.md"


class Subject(NamedTuple):
    base: str | None  # the commit that the change starts from
    before: str
    after: str
    label: str


def require_reviewable(project: Project, options: Json) -> None:
    """Refuses a folder without git, and a revision that git does not know."""
    history = revisions.opened(project.root)
    if "range" in options:
        revisions.span(history, options["range"])


def is_document(run: Run, path: str) -> bool:
    return re.fullmatch(f"{re.escape(run.state.settings['reports.folder'])}/{_DATED}", path) is not None


def subject(run: Run, without: frozenset[str] = frozenset()) -> Subject:
    options, history = run.state.options, revisions.opened(run.project.root)
    measured = run.state.facts.get("measure")
    base = measured["base"] if measured else history.commit()  # so a commit in mid-run changes nothing
    if "range" in options:
        base, tip = revisions.span(history, options["range"])
        pairs, label = revisions.committed(history, base, tip), f"{base[:10]}..{tip[:10]}"
    elif options.get("staged"):
        pairs, label = revisions.committed(history, base, None), "the staged changes"
    else:
        found, label = revisions.uncommitted(history, base).items(), "the uncommitted work"
        pairs = {p: pair for p, pair in found if not (p.startswith(f"{OWN_FOLDER}/") or (is_cache(p) and not pair[0]))}
    pairs = {path: pair for path, pair in pairs.items() if path not in without and not is_document(run, path)}
    # With this in both, the second tree alone is a fingerprint: it differs when a further file is deleted.
    label_entry = {f"{OWN_FOLDER}/reviewed": (PLAIN, ascii([base, sorted(pairs)]).encode())}
    trees = Trees(run.project)
    before, after = (trees.edited(EMPTY, {**{p: pair[n] for p, pair in pairs.items()}, **label_entry}) for n in (0, 1))
    return Subject(base, before, after, label)
