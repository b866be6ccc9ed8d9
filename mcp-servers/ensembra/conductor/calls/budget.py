"""Budgets of calls and tokens: a notice at 80%, and at 100% a pause that the user can lift."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.json_schema import Json
from ensembra.pipeline import usage
from ensembra.pipeline.model.steps import Ask, Call, Undecided
from ensembra.store.runs import daily_usage

NOTICE_PERCENT = 80
LIFT = "lift"


class Meter(NamedTuple):
    key: str
    limit: int
    used: int
    estimated: bool

    def __str__(self) -> str:
        return f"{'about ' * self.estimated}{self.used:,} of {self.limit:,} ({self.key})"


def _meters(run: Run, under_way: list[Json]) -> Iterator[Meter]:
    state = run.state
    for key, limit in state.settings.items():
        _, _, rest = key.partition("budget.")
        period, _, what = rest.partition(".")
        if what and limit and state.choice(key) != LIFT:
            records = (usage.calls(state) if period == "run" else daily_usage.today()) + under_way
            records = [by for by in records if usage.is_claude(by["link"]) or "claude" not in what]
            if what.endswith("calls"):
                yield Meter(key, limit, len(records), False)
            else:
                yield Meter(
                    key, limit, usage.tokens(records), any(by.get("estimated") for by in records)
                )


def admit(run: Run, call: Call, link: str) -> None:
    """Lets one call start on a link, or raises `Undecided`. Calls under way count, since a round starts at once."""
    with run.changed:
        visit = run.state.visit
        links = {seat: "claude" for seat, ticket in visit.tickets.items() if ticket.model != "hand"}
        links.update(run.admitted.setdefault(visit.index, {}))
        done = {*visit.answers, *visit.failures, call.seat}
        under_way = [{"link": name} for seat, name in links.items() if seat not in done]
        for meter in _meters(run, under_way):
            if meter.used >= meter.limit and (usage.is_claude(link) or "claude" not in meter.key):
                run.admitted[visit.index].pop(call.seat, None)
                text = f"A budget is used up: {meter}. The run is paused until you lift it for this run, or cancel."
                raise Undecided(Ask(meter.key, text, (LIFT,)))
        run.admitted[visit.index][call.seat] = link


def notice(run: Run) -> None:
    for meter in _meters(run, []):
        if meter.used * 100 >= meter.limit * NOTICE_PERCENT:
            run.note(
                "budget", f"{NOTICE_PERCENT}% of a budget is used: {meter.key} is {meter.limit:,}."
            )


def forecast(run: Run, calls: int, claude_share: float) -> None:
    """Before the run, what its cheapest course would take from each budget that is set."""
    for meter in _meters(run, []):
        own = round(calls * (claude_share if "claude" in meter.key else 1))
        need = own if "calls" in meter.key else own * usage.tokens_for_a_call(run.state.settings)
        pause = ", so it will pause" * (meter.used + need > meter.limit)
        run.note("budget", f"Used so far: {meter}. This run is estimated at {need:,} more{pause}.")
