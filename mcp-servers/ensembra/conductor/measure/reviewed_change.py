"""The change that a review is about, as two trees that hold only the files that differ."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ensembra.conductor.checking import approval
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure.subject import Subject, is_document
from ensembra.evidence.diffs import review_range
from ensembra.evidence.diffs.review_range import Pairs
from ensembra.evidence.repo.snapshots import EMPTY, Snapshots
from ensembra.evidence.repo.working_files import PLAIN
from ensembra.git import OWN_FOLDER
from ensembra.pipeline.model.facts import Comparison, Tree
from ensembra.pipeline.model.records import Options
from ensembra.pipeline.risk.path_roles import is_cache, is_source
from ensembra.store.project import Project


class _Compared(NamedTuple):
    base: str | None  # the commit that is compared against
    tip: str | None  # the other end, if a range is reviewed
    pairs: Pairs  # the files that differ


def with_range_resolved(project: Project, request: str, options: Options) -> tuple[str, Options]:
    """Returns the request and options with `review main` read as `--range main`.

    Refuses a folder without git, and a revision that git does not know.
    """
    history = review_range.open_history(project.root)
    may_be_revision = len(request.split()) == 1 and not options.keys() & {"staged", "range"}
    if may_be_revision and (re.search(r"\w\.{2,3}\w", request) or history.commit(request)):
        options = {**options, "range": request}
        request = ""
    if "range" in options:
        review_range.span(history, options["range"])
    return request, options


def examine(run: Run, before_checks: Subject | None = None) -> Subject:
    """Returns what is to be audited, less what the checks have written since `before_checks`."""
    by_products = _known_by_products(run)
    untracked = review_range.open_history(run.project.root).untracked()
    if before_checks:
        by_products = sorted({*by_products, *set(untracked) - set(before_checks.untracked)})
    compared = _compare(run, by_products)
    if compared.tip:
        run.note("review", f"The review covers {str(compared.base)[:10]}..{compared.tip[:10]}.")
    elsewhere = ""
    if approval.approved(run) and not _is_checked_out(run, compared.tip):
        elsewhere = "the working files differ from what is reviewed"
    before, after = _trees(run, compared)
    comparison: Comparison = {"base": compared.base, "litter": run.journal.put(by_products)}
    return Subject(before, after, [], comparison, not_checkable=elsewhere, untracked=untracked)


def fingerprint(run: Run) -> Tree:
    _, after = _trees(run, _compare(run, _known_by_products(run)))
    return after


def _known_by_products(run: Run) -> list[str]:
    measured = run.state.facts.get("measure")
    return list(run.journal.get(measured["litter"])) if measured else []


def _is_of_working_files(run: Run, tip: str | None) -> bool:
    return not (tip or run.state.options.get("staged"))


def _compare(run: Run, by_products: Collection[str]) -> _Compared:
    state = run.state
    history = review_range.open_history(run.project.root)
    base: str | None
    tip = None
    if "range" in state.options:
        base, tip = review_range.span(history, state.options["range"])
    elif "measure" in state.facts:
        base = state.facts["measure"]["base"]  # a commit in mid-run changes nothing
    else:
        base = history.commit()
    if _is_of_working_files(run, tip):
        pairs = _only_work(review_range.uncommitted(history, base), set(by_products))
    else:
        pairs = review_range.committed(history, base, tip)
    work = {
        path: (old, new) for path, (old, new) in pairs.items() if not is_document(run, path, new)
    }
    return _Compared(base, tip, work)


def _only_work(pairs: Pairs, by_products: Collection[str] = ()) -> Pairs:
    """Returns the files without Ensembra's own, new caches and what the checks wrote."""
    kept = {}
    for path, (old, new) in pairs.items():
        is_new_cache = is_cache(path) and not old
        if not (path.startswith(f"{OWN_FOLDER}/") or path in by_products or is_new_cache):
            kept[path] = (old, new)
    return kept


def _is_checked_out(run: Run, tip: str | None) -> bool:
    """Returns whether the working files, which the checks read, are what is reviewed.

    Untracked code may be just what a commit lacks, so it counts. An untracked note does not.
    """
    if _is_of_working_files(run, tip):
        return True
    history = review_range.open_history(run.project.root)
    head = history.commit()
    wanted = review_range.committed(history, head, tip)
    found = _only_work(review_range.uncommitted(history, head))
    for path in {**_only_work(wanted), **found}:
        if wanted.get(path) == found.get(path):
            continue
        if path in wanted or is_source(path):
            return False
        committed, _ = found[path]
        if committed:
            return False
    return True


def _trees(run: Run, compared: _Compared) -> tuple[Tree, Tree]:
    """Returns the trees before and after the change.

    Both hold a list of the files, so that the second alone differs when one more file is deleted.
    """
    listing = ascii([compared.base, sorted(compared.pairs)]).encode()
    label = {f"{OWN_FOLDER}/reviewed/{run.state.id}": (PLAIN, listing)}
    before = {path: old for path, (old, _) in compared.pairs.items()}
    after = {path: new for path, (_, new) in compared.pairs.items()}
    trees = Snapshots(run.project)
    return trees.store_edited(EMPTY, {**before, **label}), trees.store_edited(
        EMPTY, {**after, **label}
    )
