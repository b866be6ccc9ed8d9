"""Budgets of calls and tokens: a notice at 80%, and at 100% a pause that the user can lift."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ensembra.conductor.calls import agent_usage
from ensembra.conductor.core.run import Run
from ensembra.pipeline import usage
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.steps import Ask, Call, Undecided
from ensembra.providers import CLAUDE, HAND
from ensembra.store.runs import daily_usage

NOTICE_PERCENT = 80
LIFT = "lift"


class Meter(NamedTuple):
    """One budget that is set, such as `budget.run.claude_tokens`, and how much of it is used."""

    key: str
    limit: int
    used: int = 0
    estimated: bool = False

    @property
    def counts_calls(self) -> bool:
        return self.key.endswith("calls")

    @property
    def counts_only_claude(self) -> bool:
        return "claude" in self.key

    def counts(self, link: str) -> bool:
        return usage.is_claude(link) or not self.counts_only_claude

    def after(self, records: list[By]) -> Meter:
        counted = [by for by in records if self.counts(by["link"])]
        if self.counts_calls:
            return self._replace(used=len(counted))
        return self._replace(used=usage.tokens(counted), estimated=usage.is_estimated(counted))

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        return f"{about}{self.used:,} of {self.limit:,} ({self.key})"


def _limits(run: Run) -> Iterator[Meter]:
    state = run.state
    for key, limit in state.settings.items():
        if key.startswith(("budget.run.", "budget.day.")) and limit and state.choice(key) != LIFT:
            yield Meter(key, limit)


def _meters(run: Run, under_way: list[By]) -> Iterator[Meter]:
    for meter in _limits(run):
        is_for_the_run = meter.key.startswith("budget.run.")
        spent = usage.calls(run.state) if is_for_the_run else daily_usage.today()
        yield meter.after(spent + under_way)


def admit(run: Run, call: Call, link: str) -> None:
    """Lets one call start on a link, or raises `Undecided` if a budget is used up."""
    if any(not meter.counts_calls for meter in _limits(run)):
        agent_usage.catch_up(run)
    with run.changed:
        admitted = run.admitted.setdefault(run.state.visit.index, {})
        admitted.pop(call, None)
        for meter in _meters(run, _others_under_way(run, call)):
            if meter.used >= meter.limit and meter.counts(link):
                text = (
                    f"A budget is used up: {meter}. The run is paused until you lift it for this "
                    "run, or cancel."
                )
                raise Undecided(Ask(meter.key, text, (LIFT,)))
        admitted[call] = link


def _others_under_way(run: Run, own: Call) -> list[By]:
    """Returns a record for each call that has begun. They count, since a round starts at once."""
    visit = run.state.visit
    links = {call: CLAUDE for call, ticket in visit.tickets.items() if ticket.model != HAND}
    links.update(run.admitted[visit.index])
    return [
        {"link": link} for call, link in links.items() if call != own and not visit.is_settled(call)
    ]


def warn_if_low(run: Run) -> None:
    for meter in _meters(run, []):
        if meter.used * 100 >= meter.limit * NOTICE_PERCENT:
            text = f"{NOTICE_PERCENT}% of a budget is used: {meter.key} is {meter.limit:,}."
            run.note("budget", text)


def announce_forecast(run: Run, expected: list[By]) -> None:
    """Tells the user what the run's cheapest course would take from each budget that is set."""
    for meter in _meters(run, []):
        need = meter.after(expected).used
        pause = ", so it will pause" if meter.used + need > meter.limit else ""
        run.note("budget", f"Used so far: {meter}. This run is estimated at {need:,} more{pause}.")
