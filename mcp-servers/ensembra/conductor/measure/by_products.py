"""Keeps track of the files that programs write while nobody is editing."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure.subject import Look, Stamps, moved
from ensembra.evidence.diffs.ignored_source import says_it_is_generated
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.model.facts import Stored, Tree
from ensembra.pipeline.risk.path_roles import is_built, is_code, is_output, may_be_log

# For each such file, the stamp with which it was left. Once it has another, somebody has edited it
# and it is work. It is kept with a run, so its form is a stored format.
Written = dict[str, str]
GROWING = "growing"  # stands for any stamp
SUSPECTED = "suspected"  # stands for none: the file is work until it is written once more
_UNCHANGED = "unchanged"  # the stamp of a file that is as it was at the start


def known(run: Run) -> Written:
    """Returns the latest record of the run."""
    for visit in reversed(run.state.visits):
        facts = visit.facts
        for found in (facts.get("confirm"), facts.get("verify"), facts.get("measure")):
            if found and "litter" in found:
                return load(run, found["litter"])
    prepared = run.state.facts.get("prepare")
    return load(run, prepared["litter"]) if prepared else {}


def load(run: Run, name: Stored) -> Written:
    stored = run.journal.get(name)
    # Earlier releases kept only the names.
    return dict.fromkeys(stored, SUSPECTED) if isinstance(stored, list) else dict(stored)


def is_as_left(written: Written, look: Look, path: str) -> bool:
    return written.get(path) in (GROWING, look.stamps.get(path, _UNCHANGED))


def after_checks(run: Run, written: Written, earlier: Stamps, look: Look) -> Written:
    """Returns the record with what has been written since `earlier`, when the checks began.

    A person may have saved a file meanwhile. So code stays work, and a file that was a part of the
    change already is given the benefit of the doubt once.
    """
    found = dict(written)
    ignored = look.comparison.get("ignored_source", ())
    for path in moved(earlier, look.stamps):
        stamp = look.stamps.get(path, _UNCHANGED)
        if path in written:
            found[path] = GROWING if written[path] == GROWING else stamp
        elif path in ignored and path not in earlier:
            found[path] = stamp
        elif not _is_written_by_hand(run, path):
            found[path] = SUSPECTED if path in earlier else stamp
    return found


def written_again(run: Run, written: Written, paths: Iterable[str], look: Look) -> Written:
    """Returns the record after a program, such as a server, has gone on writing its files."""
    found = dict(written)
    for path in paths:
        if written.get(path, GROWING) != GROWING and not _is_written_by_hand(run, path):
            found[path] = look.stamps.get(path, _UNCHANGED)
    return found


def _is_written_by_hand(run: Run, path: str) -> bool:
    if not is_code(path) or is_built(path) or is_output(path):
        return False
    return not says_it_is_generated(run.project.root, path)


def growing(run: Run, tree: Tree, paths: Iterable[str]) -> Written:
    """Returns the likely logs that have only been added to since a snapshot."""
    root = run.project.root
    found = {}
    for path, entry in _earlier(run, tree, list(filter(may_be_log, paths))).items():
        if entry:
            _, old = entry
            start = working_files.start_of(root, path, len(old) + 1)
            if start != old and start.startswith(old):
                found[path] = GROWING
    return found


def _earlier(run: Run, tree: Tree, paths: list[str]) -> dict[str, working_files.Entry]:
    """Returns the files as a snapshot has them. A review's holds none that had not changed."""
    entries = Snapshots(run.project).entries(tree, paths)
    unchanged = [path for path in paths if not entries[path]]
    if unchanged and run.state.mode.reviews:
        history = History(run.project.root)
        committed = history.files(run.state.facts["measure"]["base"])
        entries.update(history.entries(committed, unchanged))
    return entries
