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
    tool_use: str  # its call of `seat`, or the Agent call that started it


class Metering:
    """The modules that do the work load on first use, since most sessions have no run."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._runs: list[Run] = []

    def note_call(self, text_with_ticket: str, seen: Sighting) -> None:
        """Notes that a ticket's agent is calling `seat`, perhaps with its answer."""
        from ensembra.conductor.calls import agent_usage

        agent_usage.note_call(self._follow(text_with_ticket, seen), seen.agent, seen.tool_use)

    def note_return(self, text_with_ticket: str, seen: Sighting) -> None:
        """Notes which agent an Agent call started. It may never call `seat`, and still costs."""
        from ensembra.transports.providers import transcript

        agent = seen.agent or transcript.agent_started_by(seen.transcript, seen.tool_use)
        if agent and not any(agent in run.sub_agents for run in self._runs):
            self._follow(text_with_ticket, seen._replace(agent=agent))

    def _follow(self, text_with_ticket: str, seen: Sighting) -> Run:
        from ensembra.conductor.calls import agent_usage

        driver, ticket_id = self._checkouts.ticket_in(text_with_ticket)
        run = driver.run
        agent_usage.follow(run, ticket_id, seen.agent, seen.transcript, seen.model)
        if run not in self._runs:
            self._runs = [*self._runs, run][-_MOST_RUNS:]
        return run

    def record(self) -> None:
        """Journals what the agents have used since the last time. It is cheap if nothing is new."""
        for run in self._runs:
            from ensembra.conductor.jobs import documents

            documents.record_late_usage(run)
