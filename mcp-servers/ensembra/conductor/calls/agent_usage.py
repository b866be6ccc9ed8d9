"""Journals what each seat's sub-agent really used, from the host's transcript of it.

An answer is journalled with an estimate, since the request that gave it is not in the transcript
yet. A `used` event then replaces the estimate, and a later one replaces that. Nothing here needs to
know that an agent has ended, which the host does not always tell.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ensembra.conductor.core.run import Run, SubAgent
from ensembra.errors import EnsembraError
from ensembra.pipeline import usage
from ensembra.pipeline.model.records import By
from ensembra.pipeline.model.state import Ticket
from ensembra.providers import CLAUDE
from ensembra.transports.providers import transcript

CATCH_UP_SECONDS = 2
_POLL_SECONDS = 0.02


def follow(run: Run, ticket_id: str, agent: str, session_transcript: str, model: str) -> None:
    """Takes note that an agent has, or had, a ticket. It may be told any number of times."""
    path = transcript.path_of(session_transcript, agent)
    with run.changed:
        for visit in run.state.visits:
            for ticket in visit.tickets.values():
                if ticket.id == ticket_id and agent not in run.sub_agents:
                    run.sub_agents[agent] = SubAgent(agent, visit.index, ticket, path, model)


def note_call(run: Run, agent: str, tool_use: str) -> None:
    """Takes note of a call of `seat`. The last agent to make one is the one that answers."""
    with run.changed:
        caller = run.sub_agents.pop(agent)
        caller.tool_use = tool_use
        run.sub_agents[agent] = caller


def as_the_host_knows(run: Run, ticket: Ticket, by: By) -> By:
    """Completes the record of an answer, which so far counts only the brief as its input."""
    if by["link"] != CLAUDE:
        return by
    brief = by["tokens_in"]
    with run.changed:
        callers = [one for one in run.sub_agents.values() if one.ticket is ticket and one.tool_use]
    if not callers or not by.get("attested"):
        return {
            **by,
            "tokens_in": usage.read_by_a_sub_agent(brief, fetches_it=True),
            "brief": brief,
        }
    return {
        **by,
        "tokens_in": usage.read_by_a_sub_agent(brief),
        "brief": brief,
        "agent": callers[-1].id,
        "model": callers[-1].model or by["model"],
    }


def record_usage(run: Run) -> bool:
    """Journals what is new about the agents whose work is over. Returns whether there was any."""
    with run.changed:
        before = len(run.state.events)
        for agent in run.sub_agents.values():
            if _is_over(run, agent):
                with suppress(EnsembraError, OSError):  # a figure is never worth a run
                    _record(run, agent)
        return len(run.state.events) > before


def catch_up(run: Run) -> None:
    """Journals the usage, after giving the host a moment to write the requests that answered."""
    deadline = time.monotonic() + CATCH_UP_SECONDS
    record_usage(run)
    while _is_any_behind(run) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        record_usage(run)


def _is_any_behind(run: Run) -> bool:
    """Returns whether a transcript may be about to show an answer. Some hosts never write one."""
    with run.changed:
        for agent in run.sub_agents.values():
            answer = run.state.visits[agent.visit].answers.get(agent.ticket.call)
            is_fresh = answer and abs(time.time() - answer.at) < CATCH_UP_SECONDS
            if is_fresh and _has_answered(run, agent) and not agent.is_counted:
                return True
    return False


def _is_over(run: Run, agent: SubAgent) -> bool:
    visit = run.state.visits[agent.visit]
    was_released = agent.ticket.releases > agent.releases_before
    return was_released or visit is not run.state.visit or visit.is_settled(agent.ticket.call)


def _has_answered(run: Run, agent: SubAgent) -> bool:
    answer = run.state.visits[agent.visit].answers.get(agent.ticket.call)
    return answer is not None and answer.by.get("agent") == agent.id


def _record(run: Run, agent: SubAgent) -> None:
    has_answered = _has_answered(run, agent)
    seen = (os.path.getsize(agent.transcript), has_answered)
    if seen == agent.last_seen:
        return
    agent.last_seen = seen
    found = transcript.read(agent.transcript)
    if found is None or (has_answered and agent.tool_use not in found.tool_uses):
        return  # without the request that answered, the estimate is the better figure
    agent.is_counted = True
    by: By = {"link": CLAUDE, "model": found.model or agent.model, "agent": agent.id}
    found.tokens.write_into(by)
    by["requests"] = found.requests
    by["estimated"] = found.is_estimated
    known = usage.calls(run.state)
    if usage.latest([*known, by]) != known:  # the host also writes lines that cost nothing
        run.record({"kind": "used", "call": agent.ticket.call, "by": by}, agent.visit)
