"""The function that does each kind of work that the pipeline can ask for.

Work that needs the user's word raises `Undecided`. Once they have answered, the function is run
again from its start, so whatever it does before asking must be safe to do twice.

A terminal run takes several processes, so what only one stage needs is imported in that stage.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import gather, plan_file, recall, setup, team
from ensembra.pipeline.model.facts import (
    AuditorsFacts,
    BaselineFacts,
    GatherFacts,
    LearnFacts,
    MeasureFacts,
    ReprobeFacts,
    TreeFacts,
    VerifyFacts,
    WorkName,
    WriteFacts,
)
from ensembra.pipeline.model.table import Signal
from ensembra.store import crashes


def _gather(run: Run, cancel: Cancel) -> GatherFacts:
    if run.state.mode.hands_over:
        from ensembra.conductor.jobs import handover

        return handover.gather(run, cancel)
    return gather.gather(run, cancel)


def _take_baseline(run: Run, cancel: Cancel) -> BaselineFacts:
    from ensembra.conductor.measure import executed_change

    return executed_change.take_baseline(run, cancel)


def _measure(run: Run, cancel: Cancel) -> MeasureFacts:
    from ensembra.conductor.measure import measure

    plan_file.take_edits(run)
    return measure.measure(run, cancel)


def _reprobe(run: Run, cancel: Cancel) -> ReprobeFacts:
    from ensembra.conductor.measure import probing

    return probing.reprobe(run, cancel)


def _seat_auditors(run: Run, cancel: Cancel) -> AuditorsFacts:
    from ensembra.conductor.measure import auditors

    return auditors.seat_auditors(run, cancel)


def _verify(run: Run, cancel: Cancel) -> VerifyFacts:
    from ensembra.conductor.jobs import verify

    return verify.verify(run, cancel)


def _confirm(run: Run, cancel: Cancel) -> TreeFacts:
    from ensembra.conductor.measure import measure

    return measure.confirm(run, cancel)


def _learn(run: Run, cancel: Cancel) -> LearnFacts:
    from ensembra.conductor.jobs import learn

    return learn.learn(run, cancel)


def _write(run: Run, cancel: Cancel) -> WriteFacts:
    from ensembra.conductor.jobs import documents, housekeeping
    from ensembra.evidence.writing import surroundings

    try:
        if run.state.outcome != Signal.UNREVIEWED:  # a resume may send that back to Execute
            surroundings.drop_copies(run.project, run.state.id)
        housekeeping.clean_if_due(run)
        if run.state.mode.hands_over:
            from ensembra.conductor.jobs import handover

            return handover.write(run, cancel)
        return documents.write_documents(run, cancel)
    except Exception as error:
        if run.state.outcome != Signal.CANCELLED:  # cancelling is the way out of anything
            raise
        run.note("reports", f"No report was written: {crashes.account_for(error).line}")
        return {"documents": []}


WORK: dict[WorkName, Callable[[Run, Cancel], Mapping[str, object]]] = {
    "setup": setup.set_up,
    "sort": team.sort,
    "team": team.seat_team,
    "gather": _gather,
    "context": gather.gather,
    "baseline": _take_baseline,
    "draft": plan_file.write_draft,
    "prepare": plan_file.prepare,
    "measure": _measure,
    "reprobe": _reprobe,
    "auditors": _seat_auditors,
    "verify": _verify,
    "confirm": _confirm,
    "recall": recall.recall,
    "learn": _learn,
    "write": _write,
}
