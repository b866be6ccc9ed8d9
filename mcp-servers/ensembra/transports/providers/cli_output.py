"""Reads the answer, the error and the tokens from what each coding CLI prints."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.providers import CliOutput
from ensembra.transports.core.link import Tokens, dig
from ensembra.transports.core.outbound import json_object
from ensembra.transports.core.refusal import reason_in


class Said(NamedTuple):
    text: str
    error: str = ""
    tokens: Tokens = Tokens()
    model: str = ""  # the one that really answered, if the program tells
    is_cut: bool = False


def read_output(form: CliOutput, output: str) -> Said:
    """Returns what the program said. Output in any other form is taken as plain text."""
    return _READERS[form](output) or Said(output)


def claude_tokens(counts: Json) -> Tokens:
    """Returns the tokens in a `usage` object of Anthropic's API."""
    return _with_cache_apart(
        fresh=dig(counts, int, "input_tokens"),
        output=dig(counts, int, "output_tokens"),
        read=dig(counts, int, "cache_read_input_tokens"),
        written=dig(counts, int, "cache_creation_input_tokens"),
    )


def _with_cache_apart(fresh: int, output: int, read: int, written: int) -> Tokens:
    """Returns the tokens of a program whose count of the input leaves out the cached ones."""
    return Tokens(fresh + read + written, output, read, written)


def _busiest(by_model: dict[str, Tokens]) -> str:
    """Returns the model that read most, or the later one. A helper may well write more."""
    return max(reversed(by_model), key=lambda model: by_model[model].input, default="")


def _last_object(output: str) -> Json:
    """Returns the object that starts a line, after any notices or stack trace."""
    for start in reversed([match.start() for match in re.finditer(r"(?m)^\{", output)][-20:]):
        found = json_object(output[start : output.rfind("}") + 1])
        if found:
            return found
    return {}


def _events(output: str, *kinds: str) -> list[Json]:
    """Returns the lines that are objects of these types."""
    lines = (json_object(line) or {} for line in output.split("\n"))
    return [event for event in lines if event.get("type") in kinds]


def _claude(output: str) -> Said | None:
    envelope = _last_object(output)
    if not envelope.keys() & {"result", "is_error", "error"}:
        return None
    text = dig(envelope, str, "result")
    error = reason_in(envelope)
    if dig(envelope, bool, "is_error"):
        error = text or dig(envelope, str, "subtype") or "no reason was given"
    elif "error" not in envelope:
        error = ""
    by_model = {
        model: _with_cache_apart(
            fresh=dig(count, int, "inputTokens"),
            output=dig(count, int, "outputTokens"),
            read=dig(count, int, "cacheReadInputTokens"),
            written=dig(count, int, "cacheCreationInputTokens"),
        )
        for model, count in dig(envelope, dict, "modelUsage").items()
    }
    of_the_main_thread = claude_tokens(dig(envelope, dict, "usage"))
    return Said(
        text,
        error,
        Tokens.total(by_model.values()) if by_model else of_the_main_thread,
        _busiest(by_model),
        is_cut=dig(envelope, str, "stop_reason") == "max_tokens",
    )


def _gemini(output: str) -> Said | None:
    envelope = _last_object(output)
    if not envelope.keys() & {"response", "error"}:
        return None
    models = dig(envelope, dict, "stats", "models")
    by_model = {
        model: Tokens(
            input=dig(stats, int, "tokens", "prompt"),
            output=dig(stats, int, "tokens", "candidates") + dig(stats, int, "tokens", "thoughts"),
            cache_read=dig(stats, int, "tokens", "cached"),
        )
        for model, stats in models.items()
    }
    # The model that only chooses another is sent the whole brief too.
    answerers = {
        model: tokens
        for model, tokens in by_model.items()
        if dig(models, dict, model, "roles", "main")
    }
    return Said(
        dig(envelope, str, "response"),
        reason_in(envelope.get("error")),
        Tokens.total(by_model.values()),
        _busiest(answerers or by_model),
    )


def _codex(output: str) -> Said | None:
    # An event of the type "error" is no failure: it also announces each of Codex's own retries.
    events = _events(output, "item.completed", "turn.completed", "turn.failed")
    if not events:
        return None
    items = [dig(event, dict, "item") for event in events]
    texts = [dig(item, str, "text") for item in items if item.get("type") == "agent_message"]
    error = dig(events[-1], str, "error", "message")
    return Said(
        texts[-1] if texts else "",
        reason_in(json_object(error)) or error,
        Tokens(
            input=dig(events[-1], int, "usage", "input_tokens"),
            output=dig(events[-1], int, "usage", "output_tokens"),
            cache_read=dig(events[-1], int, "usage", "cached_input_tokens"),
            cache_write=dig(events[-1], int, "usage", "cache_write_input_tokens"),
        ),
    )


def _opencode(output: str) -> Said | None:
    events = _events(output, "text", "step_finish", "error")
    if not events:
        return None
    error = dig(events[-1], dict, "error")
    counts = [dig(event, dict, "part", "tokens") for event in events]
    return Said(
        "\n".join(dig(event, str, "part", "text") for event in events).strip(),
        dig(error, str, "data", "message") or dig(error, str, "name"),
        Tokens.total(
            _with_cache_apart(
                fresh=dig(count, int, "input"),
                output=dig(count, int, "output") + dig(count, int, "reasoning"),
                read=dig(count, int, "cache", "read"),
                written=dig(count, int, "cache", "write"),
            )
            for count in counts
        ),
        is_cut=dig(events[-1], str, "part", "reason") == "length",
    )


def _copilot(output: str) -> Said | None:
    events = _events(output, "assistant.turn_start", "assistant.message", "session.error", "result")
    if not events:
        return None
    turns = [event for event in events if event["type"] == "assistant.turn_start"]
    messages = [event for event in events if event["type"] == "assistant.message"]
    errors = [event for event in events if event["type"] == "session.error"]
    return Said(
        dig(messages, str, -1, "data", "content"),
        dig(errors, str, -1, "data", "message"),
        # It has a reply that was cut off continued in a new turn, and prints only the last piece.
        is_cut=len(turns) > len(messages),
    )


_READERS: dict[CliOutput, Callable[[str], Said | None]] = {
    "text": Said,
    "claude": _claude,
    "gemini": _gemini,
    "codex": _codex,
    "opencode": _opencode,
    "copilot": _copilot,
}
