"""Finds the text in a chat message, which servers put in several places."""

from __future__ import annotations

import json

from ensembra.json_schema import Json
from ensembra.transports.core.link import dig

_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def text_of(message: Json, is_cut: bool) -> str:
    """Returns the text in which the answer should be."""
    parts = [_content(message.get("content"))]
    for call in dig(message, list, "tool_calls"):
        parts.append(_content(dig(call, dict, "function").get("arguments")))
    text = "\n".join(part for part in parts if part.strip())
    if text or is_cut:
        return text
    # A server that waits in vain for the end of thinking files the whole reply under it. Thinking
    # that goes on after an object has only drafted that object.
    thinking = thinking_of(message)
    return thinking if thinking.rstrip("` \r\n").endswith("}") else ""


def thinking_of(message: Json) -> str:
    return next(filter(None, (dig(message, str, field) for field in _THINKING_FIELDS)), "")


def _content(content: object) -> str:
    if isinstance(content, list):
        return "".join(map(_chunk_text, content))
    if isinstance(content, dict):
        return _chunk_text(content) or json.dumps(content)
    return content if isinstance(content, str) else ""


def _chunk_text(chunk: object) -> str:
    if isinstance(chunk, str):
        return chunk
    is_said = dig(chunk, str, "type") in ("text", "output_text", "")
    return dig(chunk, str, "text") if is_said and not dig(chunk, bool, "thought") else ""
