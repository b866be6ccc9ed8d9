"""Makes a prompt and a schema that a provider can take."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from ensembra.json_schema import Json
from ensembra.sections import REQUIRED, Section, render
from ensembra.transports.core.link import Fault, Request, some_of

BYTES_PER_TOKEN = 3  # numbered code and Korean are this dense; English prose has 4 or more
_LOOSEST = 1.4  # beyond this multiple of the estimate, no text can fit
_NOTICE_BYTES = 500
# Every seat sets aside this much for its role and task, so that all keep the same sections and share a prefix.
_INSTRUCTIONS = 4_500
_LEAST_ROOM = 2_000
_BESIDE_A_DIFF = 8_000  # the role, the task, the schema and a short plan


def answer_tokens(window: int) -> int:
    return min(window // 5, 4_096)


def capacity(window: int) -> int:
    """The bytes of prompt that leave room for the answer."""
    return (window - answer_tokens(window)) * BYTES_PER_TOKEN


def room_in(window: int) -> int:
    return max(_LEAST_ROOM, min(capacity(window) * 3 // 5, capacity(window) - _BESIDE_A_DIFF))


def prompt_for(
    request: Request, with_schema: bool, window: int | None, share: float = 1
) -> tuple[str, list[str]]:
    """The prompt, and the titles of the sections left out of it. `share` lowers the estimate of what fits."""
    sections = [section for section in request.sections if section.text.strip()]
    if (
        with_schema
    ):  # a grammar shapes the answer, but tells the model nothing of what the fields mean
        schema = json.dumps(request.schema, separators=(",", ":"), ensure_ascii=False)
        text = (
            f"Reply with one JSON object, and nothing else, that fits this JSON Schema:\n{schema}"
        )
        sections.append(Section("The form of your answer", text, data=False))
    if request.complaint:
        text = (
            f"Your first answer could not be used: {request.complaint} Give the whole answer again."
        )
        sections.append(Section("Second attempt", text, data=False))
    lost = _overflow(sections, window, share) if window else []
    titles = [sections[index].title for index in lost]
    kept = [section for index, section in enumerate(sections) if index not in lost]
    if lost:  # before the closing instructions, and after the prefix that seats share
        at = max((index + 1 for index, section in enumerate(kept) if section.data), default=0)
        kept.insert(
            at,
            Section("Left out for lack of room, so assume nothing about it", some_of(titles)[:400]),
        )
    return render(kept), titles


def _overflow(sections: list[Section], window: int, share: float) -> list[int]:
    sizes = [len(render([section]).encode("utf-8", "replace")) + 2 for section in sections]
    unused = max(
        0, _INSTRUCTIONS - sum(size for size, section in zip(sizes, sections) if not section.data)
    )
    limit = int(capacity(window) * share) - unused
    if sum(sizes) <= limit:
        return []
    required = sum(size for size, section in zip(sizes, sections) if section.weight >= REQUIRED)
    if required > capacity(window) * _LOOSEST:
        raise Fault(
            f"the brief needs about {required // BYTES_PER_TOKEN:,} tokens, and the window is {window:,}"
        )
    spare, lost = limit - required - _NOTICE_BYTES, []
    for index, section in sorted(enumerate(sections), key=lambda pair: -pair[1].weight):
        if section.weight < REQUIRED and sizes[index] > spare:
            lost.append(index)
        elif section.weight < REQUIRED:
            spare -= sizes[index]
    return sorted(lost)


def trimmed(schema: Json, keep: Callable[[str, Any], bool]) -> Json:
    """Without the keywords that a provider cannot take. The answer is still checked against all of them."""
    kept = {word: value for word, value in schema.items() if keep(word, value)}
    if "properties" in kept:
        kept["properties"] = {
            name: trimmed(field, keep) for name, field in kept["properties"].items()
        }
    if "items" in kept:
        kept["items"] = trimmed(kept["items"], keep)
    return kept


def for_grammar(schema: Json) -> Json:
    """A long `maxLength` crashes the runner behind Ollama, a short one cuts text, and some patterns end the server."""
    return trimmed(schema, lambda word, value: word not in ("maxLength", "minLength", "pattern"))
