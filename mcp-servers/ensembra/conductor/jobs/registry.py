"""The function that does each kind of work that the pipeline can ask for."""

from __future__ import annotations

from collections.abc import Callable

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import documents, gather, learn, plan_file, recall, setup, team
from ensembra.conductor.measure import measure
from ensembra.errors import explain
from ensembra.json_schema import Json
from ensembra.pipeline.model.table import Signal


def _gather(run: Run, cancel: Cancel) -> Json:
    if run.state.mode != "handover":
        return gather.gather(run, cancel)
    from ensembra.conductor.jobs import handover

    return handover.gather(run, cancel)


def _write(run: Run, cancel: Cancel) -> Json:
    try:
        if run.state.mode != "handover":
            return documents.write(run, cancel)
        from ensembra.conductor.jobs import handover

        return handover.write(run, cancel)
    except Exception as error:
        if run.state.outcome != Signal.CANCELLED:
            raise
        run.note(
            "reports", f"No report was written: {explain(error)}"
        )  # cancelling is the way out of anything
        return {"documents": []}


WORK: dict[str, Callable[[Run, Cancel], Json]] = {
    "setup": setup.setup,
    "sort": team.sort,
    "team": team.team,
    "gather": _gather,
    "context": gather.gather,
    "baseline": measure.baseline,
    "draft": plan_file.draft,
    "prepare": plan_file.prepare,
    "measure": plan_file.measure_against_plan,
    "confirm": measure.confirm,
    "recall": recall.recall,
    "learn": learn.learn,
    "write": _write,
}
