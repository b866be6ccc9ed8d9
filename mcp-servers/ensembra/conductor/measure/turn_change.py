"""The change that the guard audits: what one turn of ordinary chat did to the working files."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import not_work
from ensembra.conductor.measure.executed_change import look_between
from ensembra.conductor.measure.subject import Look
from ensembra.evidence.diffs.foreign_commits import files_by_author
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots


def look(run: Run) -> Look:
    """Returns all that has changed since the turn's first edit, less what a pull brought."""
    turn = run.state.options["turn"]
    trees = Snapshots(run.project)
    now = trees.snapshot()
    found = look_between(trees, turn["tree"], now)
    history = History(run.project.root)
    arrived = files_by_author(history, turn["head"], history.commit(), turn["at"])
    theirs = [path for path in arrived.theirs - arrived.ours if path in found.stamps]
    committed = history.entries(history.files(history.commit()), theirs) if theirs else {}
    working = trees.entries(now, theirs)
    pulled = [path for path in theirs if committed[path] == working[path]]
    return found._replace(unseen=dict.fromkeys(pulled, not_work.ELSEWHERE))
