"""Keeps a model that cannot do its job from stopping the work, or from holding it up for long."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import Interrupted
from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.providers import CLAUDE, PROVIDERS
from ensembra.transports.core.link import Fault

_FAILURES_TO_PASS_OVER = 2


def make_advice_of(body: Json) -> None:
    """Takes from a small model's answer all that could stop the work or earn it a second call.

    Its lessons go too, since later runs would be shown them and nobody checks them. Its other words
    stay, for the final auditor and the orchestrator to take up.
    """
    body.pop("needs", None)
    if "lessons" in body:
        body["lessons"] = []
    for finding in body.get("findings", ()):
        finding.pop("probe", None)
        if findings.is_grave(finding):
            finding["severity"] = "medium"
    if body.get("stance") == "oppose":
        body["stance"] = "abstain"
    for concern in body.get("concerns", ()):
        concern["blocking"] = False
    for signature in body.get("peer_signatures", ()):
        if signature["vote"] == "disagree":
            signature["vote"] = "abstain"


def why_passed_over(run: Run, link: str, role: str) -> str:
    """Returns the reason, if this role's model at the link keeps giving replies of no use.

    It is read from the journal, since a run in a terminal goes on in a new process after each edit.
    """
    if link == CLAUDE:  # no link comes after it
        return ""
    faults: list[str] = []
    answers = 0
    model = run.router.wanted_model(link, role)
    with run.changed:
        start = _last_fresh_start(run)
        events = [event for event in run.state.events if event.get("visit", 0) >= start]
    for event in events:
        if event["kind"] != "tried" and event["kind"] != "answered":
            continue
        asked = run.router.wanted_model(link, Call(*event["call"]).role)
        if event["by"]["link"] != link or asked != model:
            continue
        if event["kind"] == "answered":
            answers += 1
        elif event["gave_up"] and usage.is_spending(event["by"]):
            faults.append(event["fault"])
    if len(faults) < _FAILURES_TO_PASS_OVER or len(faults) <= answers:
        return ""
    return f"{model} is passed over for the rest of the run, as it keeps failing: {faults[-1]}"


def _last_fresh_start(run: Run) -> int:
    """Returns the visit with which the user last asked for another try, or else the first."""
    visits = run.state.visits
    retries = [
        visit.index
        for before, visit in zip(visits, visits[1:])
        if visit.via is Signal.RETRY or before.stage is Stage.DONE
    ]
    return max(retries, default=0)


@contextmanager
def place_in_queue(run: Run, link: str, role: str, cancel: Cancel) -> Iterator[Cancel]:
    """Yields the switch for one call, which is also thrown once its model is passed over.

    A round's calls are all sent at once, and a local server would work through every one of them.
    """
    if not PROVIDERS[link].local:
        yield cancel
        return
    own = Cancel()
    with cancel.stopping(own.set), run.router.queued(own, link, role):
        reason = why_passed_over(run, link, role)
        if reason:  # the queue was dropped just before this call joined it
            raise Fault(reason)
        try:
            yield own
        except Interrupted:
            cancel.check()
            raise Fault(why_passed_over(run, link, role) or "it was passed over") from None
