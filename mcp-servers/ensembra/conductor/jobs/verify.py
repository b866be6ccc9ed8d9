"""Runs the slow checks, while the auditors read."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.checking import schedule
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import measure
from ensembra.pipeline.model.facts import VerifyFacts
from ensembra.pipeline.model.table import Stage


def verify(run: Run, cancel: Cancel) -> VerifyFacts:
    visit = run.state.all(Stage.MEASURE)[-1]
    before = visit.facts["measure"]["before"]
    after = visit.facts["measure"]["tree"]
    changes = measure.measured_changes(run)
    return {
        **schedule.finish_checks(run, cancel, changes, before, after),
        "measured_in": visit.index,
        "litter": measure.by_products_of_late_checks(run),
    }
