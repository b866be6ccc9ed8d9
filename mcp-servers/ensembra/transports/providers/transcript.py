"""Reads what a sub-agent used from the transcript that Claude Code keeps of it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.transports.core.link import Tokens, dig
from ensembra.transports.core.outbound import json_object
from ensembra.transports.providers.cli_output import claude_tokens


class Transcript(NamedTuple):
    """What a transcript holds so far. The host writes it a moment behind the agent."""

    model: str  # the one that answered last
    requests: int
    tokens: Tokens
    tool_uses: frozenset[str]
    is_estimated: bool  # some message lacks the count of its output


def path_of(session_transcript: str, agent: str) -> str:
    """Returns where a sub-agent's transcript is. Only SubagentStop tells, and it may never fire."""
    return os.path.join(_folder(session_transcript), f"agent-{agent}.jsonl")


def _folder(session_transcript: str) -> str:
    return os.path.join(os.path.splitext(session_transcript)[0], "subagents")


def agent_started_by(session_transcript: str, tool_use: str) -> str:
    """Returns the id of an Agent call's agent, or nothing. The hook for a failed call lacks it."""
    for path in Path(_folder(session_transcript)).glob("agent-*.meta.json"):
        with suppress(OSError):
            about = json_object(path.read_text("utf-8", "replace"))
            if dig(about, str, "toolUseId") == tool_use:
                return path.name.removeprefix("agent-").removesuffix(".meta.json")
    return ""


def read(path: str) -> Transcript | None:
    """Returns the sums, or None if the file cannot be read or has no counted request."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            entries = [json_object(line) or {} for line in file if '"assistant"' in line]
    except OSError:
        return None
    # A message has an entry for each of its blocks, and each repeats the usage known by then.
    copies_by_id: dict[str, list[Json]] = {}
    for entry in entries:
        message = dig(entry, dict, "message")
        # The host writes its own errors as messages that used nothing.
        if entry.get("type") == "assistant" and claude_tokens(dig(message, dict, "usage")).input:
            copies_by_id.setdefault(dig(message, str, "id"), []).append(message)
    messages = list(copies_by_id.values())
    if not messages:
        return None
    return Transcript(
        model=dig(messages[-1][-1], str, "model"),
        requests=len(messages),
        tokens=Tokens.total(map(_tokens, messages)),
        tool_uses=frozenset(dig(block, str, "id") for each in messages for block in _blocks(each)),
        is_estimated=not all(map(_is_counted, messages)),
    )


def _blocks(copies: list[Json]) -> list[Json]:
    return [block for message in copies for block in dig(message, list, "content")]


def _is_counted(copies: list[Json]) -> bool:
    """Returns whether the message's end was written. The count of its output comes with that."""
    return any(message.get("stop_reason") for message in copies)


def _tokens(copies: list[Json]) -> Tokens:
    counts = [claude_tokens(dig(message, dict, "usage")) for message in copies]
    latest = max(counts, key=lambda count: count.output)
    if _is_counted(copies):
        return latest
    written = len(json.dumps(_blocks(copies), ensure_ascii=False)) // CHARS_PER_TOKEN
    return latest._replace(output=max(latest.output, written))
