"""Keeps the figures of a session's runs up with the transcripts of their sub-agents."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ensembra.conductor.core.run import Run
    from ensembra.mcp.checkouts import Checkouts

_MOST_RUNS = 3  # an agent can outlive its run, but not the next few


class Sighting(NamedTuple):
    """What a hook says of a sub-agent."""

    agent: str
    transcript: str  # the session's own
    model: str  # as the host resolved it
    tool_use: str = ""  # the call of ours that the agent is making, if it is


class Metering:
    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._runs: list[Run] = []

    def follow(self, text_with_ticket: str, seen: Sighting) -> None:
        """Takes note that an agent has, or had, this ticket. It may be told any number of times."""
        from ensembra.conductor.calls import sub_agents  # here, since most hooks name no ticket
        from ensembra.store.runs.ids import parse_ticket

        if not seen.agent or any(_is_known(run, seen) for run in self._runs):
            return
        run_id, ticket_id = parse_ticket(text_with_ticket)
        run = self._checkouts.conductor_of(run_id).driver(run_id).run
        sub_agents.follow(run, ticket_id, seen.agent, seen.transcript, seen.model, seen.tool_use)
        if run not in self._runs:
            self._runs = [*self._runs, run][-_MOST_RUNS:]

    def record(self) -> None:
        """Journals what the agents have used since the last time. It is cheap if nothing is new."""
        for run in self._runs:
            from ensembra.conductor.jobs import documents

            documents.record_late_usage(run)


def _is_known(run: Run, seen: Sighting) -> bool:
    """Returns whether the sighting adds nothing. Its run may have been closed since the last."""
    return seen.agent in run.sub_agents and not seen.tool_use
