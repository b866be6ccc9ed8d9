"""The change that a review is about, as two trees that hold only the files that differ."""

from __future__ import annotations

import re
from collections.abc import Collection

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import checks as checking
from ensembra.conductor.measure.subject import Subject, is_document
from ensembra.evidence.diffs import review_range
from ensembra.evidence.diffs.review_range import Pairs, Span
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import EMPTY, Trees
from ensembra.evidence.repo.working_files import PLAIN
from ensembra.git import OWN_FOLDER
from ensembra.json_schema import Json
from ensembra.pipeline.risk.path_roles import is_cache, is_source
from ensembra.store.project import Project

_ELSEWHERE = "the working files differ from what is reviewed"


def settled(project: Project, request: str, options: Json) -> tuple[str, Json]:
    """Takes `review main` for `--range main`. Refuses a folder without git, and a revision that git does not know."""
    history = review_range.opened(project.root)
    one_word = len(request.split()) == 1 and not options.keys() & {"staged", "range"}
    if one_word and (re.search(r"\w\.{2,3}\w", request) or history.commit(request)):
        request, options = "", {**options, "range": request}
    _span(history, options)
    return request, options


def _span(history: History, options: Json) -> Span | None:
    return review_range.span(history, options["range"]) if "range" in options else None


def subject(run: Run, cancel: Cancel) -> Subject:
    known = _known_litter(run)
    base, tip, pairs = _compared(run, known)
    if tip:
        run.note("review", f"The review covers {str(base)[:10]}..{tip[:10]}.")
    can_run = bool(pairs and checking.approved(run))
    elsewhere = can_run and not _is_checked_out(run, tip)
    checks, litter = [], known
    if can_run and not elsewhere:
        history = review_range.opened(run.project.root)
        untracked = set(history.untracked())
        checks = checking.results(run, cancel)
        litter = sorted({*known, *set(history.untracked()) - untracked})
        pairs = _compared(run, litter)[2] if _is_of_working_files(run, tip) else pairs
    before, after = _trees(run, base, pairs)
    earlier = checking.failed_without(run, cancel, checks, before, after)
    caveats = [f"no checks ran: {_ELSEWHERE}"] * elsewhere
    return Subject(
        before, after, checks, earlier, caveats, {"base": base, "litter": run.journal.put(litter)}
    )


def fingerprint(run: Run) -> str:
    base, _, pairs = _compared(run, _known_litter(run))
    return _trees(run, base, pairs)[1]


def _known_litter(run: Run) -> list[str]:
    measured = run.state.facts.get("measure")
    return list(run.journal.get(measured["litter"])) if measured else []


def _is_of_working_files(run: Run, tip: str | None) -> bool:
    return not (tip or run.state.options.get("staged"))


def _compared(run: Run, litter: Collection[str]) -> tuple[str | None, str | None, Pairs]:
    """The base commit, a range's tip, and the files that differ."""
    history, measured = review_range.opened(run.project.root), run.state.facts.get("measure")
    head = measured["base"] if measured else history.commit()  # a commit in mid-run changes nothing
    base, tip = _span(history, run.state.options) or (head, None)
    if _is_of_working_files(run, tip):
        pairs = _working(review_range.uncommitted(history, base), set(litter))
    else:
        pairs = review_range.committed(history, base, tip)
    return (
        base,
        tip,
        {path: pair for path, pair in pairs.items() if not is_document(run, path, pair[1])},
    )


def _working(pairs: Pairs, litter: Collection[str] = ()) -> Pairs:
    return {
        path: (old, new)
        for path, (old, new) in pairs.items()
        if not (path.startswith(f"{OWN_FOLDER}/") or path in litter or (is_cache(path) and not old))
    }


def _is_checked_out(run: Run, tip: str | None) -> bool:
    """Checks read the working files. Untracked code may be just what a commit lacks; an untracked note is not."""
    history = review_range.opened(run.project.root)
    if _is_of_working_files(run, tip):
        return True
    head = history.commit()
    wanted = review_range.committed(history, head, tip)
    found = _working(review_range.uncommitted(history, head))
    differing = [
        path for path in {**_working(wanted), **found} if wanted.get(path) != found.get(path)
    ]
    return not any(path in wanted or found[path][0] or is_source(path) for path in differing)


def _trees(run: Run, base: str | None, pairs: Pairs) -> tuple[str, str]:
    # With this in both, the second tree alone is a fingerprint: it differs when a further file is deleted.
    label = {
        f"{OWN_FOLDER}/reviewed/{run.state.id}": (PLAIN, ascii([base, sorted(pairs)]).encode())
    }
    sides = ({**{path: pair[side] for path, pair in pairs.items()}, **label} for side in (0, 1))
    before, after = (Trees(run.project).edited(EMPTY, entries) for entries in sides)
    return before, after
