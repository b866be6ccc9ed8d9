"""Makes a prompt and a schema that a provider can take."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ensembra.json_schema import Json
from ensembra.sections import REQUIRED, Section, render
from ensembra.transports.core.link import Fault, Request, some_of

BYTES_PER_TOKEN = 3  # numbered code and Korean are this dense; English prose has 4 or more
_LOOSEST = 1.4  # beyond this multiple of the estimate, no text can fit
_ANSWER_PERCENT = 20  # of a window
_MOST_ANSWER_TOKENS = 4_096
_MOST_TOKENS_OF_A_SMALL_MODEL = 600  # enough for the three findings that it may give

# Every seat sets aside this much for its role and task, so that all keep the same sections and
# share a prefix.
_INSTRUCTION_BYTES = 4_500
_SEPARATOR_BYTES = len("\n\n")
_NOTICE_TITLE = "Left out for lack of room, so assume nothing about it"
_NOTICE_BYTES = 500
_LONGEST_NOTICE_TEXT = 400

_ROOM_PERCENT = 60  # of a prompt, for a diff or source
_LEAST_ROOM = 2_000
_BESIDE_A_DIFF = 8_000  # the role, the task, the schema and a short plan


class Prompt(NamedTuple):
    text: str
    dropped: list[str]  # the titles of the sections that did not fit


def answer_tokens(window: int) -> int:
    """Returns how much of a window is kept for the answer."""
    return min(window * _ANSWER_PERCENT // 100, _MOST_ANSWER_TOKENS)


def answer_limit(window: int, is_small: bool) -> int:
    """Returns the tokens after which a model is stopped, as one that rambles holds up the queue."""
    room = answer_tokens(window)
    return min(room, _MOST_TOKENS_OF_A_SMALL_MODEL) if is_small else room


def capacity(window: int) -> int:
    """Returns the bytes of prompt that leave room for the answer."""
    return (window - answer_tokens(window)) * BYTES_PER_TOKEN


def room_in(window: int) -> int:
    """Returns the characters of diff or source that fit beside the rest of a brief."""
    whole = capacity(window)
    return max(_LEAST_ROOM, min(whole * _ROOM_PERCENT // 100, whole - _BESIDE_A_DIFF))


def prompt_for(request: Request, with_schema: bool, window: int | None, share: float = 1) -> Prompt:
    """Returns a prompt that fits the window. `share` lowers the estimate of what fits."""
    sections = [section for section in request.sections if section.text.strip()]
    if with_schema:
        sections.append(_schema_section(request.schema))
    if request.complaint:
        sections.append(_repair_section(request.complaint))
    overflow = _overflow(sections, window, share) if window else []
    dropped = [sections[index].title for index in overflow]
    kept = [section for index, section in enumerate(sections) if index not in overflow]
    if dropped:
        # It goes before the closing instructions, and after the prefix that seats share.
        notice = Section(_NOTICE_TITLE, some_of(dropped)[:_LONGEST_NOTICE_TEXT])
        kept.insert(_end_of_data(kept), notice)
    return Prompt(render(kept), dropped)


def _schema_section(schema: Json) -> Section:
    """Shows the schema, since a grammar shapes an answer but does not say what its fields mean."""
    compact = json.dumps(schema, separators=(",", ":"), ensure_ascii=False)
    text = f"Reply with one JSON object, and nothing else, that fits this JSON Schema:\n{compact}"
    return Section("The form of your answer", text, data=False)


def _repair_section(complaint: str) -> Section:
    text = f"Your first answer could not be used: {complaint} Give the whole answer again."
    return Section("Second attempt", text, data=False)


def _end_of_data(sections: list[Section]) -> int:
    """Returns the index after the last section that is not an instruction."""
    return max((index + 1 for index, section in enumerate(sections) if section.data), default=0)


def _overflow(sections: list[Section], window: int, share: float) -> list[int]:
    """Returns the indexes of the sections to drop. The heaviest get their place first."""
    sizes = [_bytes_of(section) for section in sections]
    instructions = sum(size for size, section in zip(sizes, sections) if not section.data)
    limit = int(capacity(window) * share) - max(0, _INSTRUCTION_BYTES - instructions)
    if sum(sizes) <= limit:
        return []
    required = sum(size for size, section in zip(sizes, sections) if section.weight >= REQUIRED)
    if required > capacity(window) * _LOOSEST:
        tokens = required // BYTES_PER_TOKEN
        raise Fault(f"the brief needs about {tokens:,} tokens, and the window is {window:,}")
    free = limit - required - _NOTICE_BYTES
    optional = [index for index, section in enumerate(sections) if section.weight < REQUIRED]
    overflow = []
    for index in sorted(optional, key=lambda index: -sections[index].weight):
        if sizes[index] <= free:
            free -= sizes[index]
        else:
            overflow.append(index)
    return sorted(overflow)


def _bytes_of(section: Section) -> int:
    return len(render([section]).encode("utf-8", "replace")) + _SEPARATOR_BYTES


def trimmed(schema: Json, keep: Callable[[str, Any], bool]) -> Json:
    """Returns the schema with only the keywords that `keep` accepts, given each with its value.

    The answer is still checked against all of them.
    """
    kept = {keyword: value for keyword, value in schema.items() if keep(keyword, value)}
    if "properties" in kept:
        kept["properties"] = {
            name: trimmed(field, keep) for name, field in kept["properties"].items()
        }
    if "items" in kept:
        kept["items"] = trimmed(kept["items"], keep)
    return kept


def for_grammar(schema: Json) -> Json:
    """Returns the schema without the keywords that a local server's grammar cannot take.

    A long `maxLength` crashes the runner behind Ollama, a short one cuts text, and some patterns
    end the server.
    """
    return trimmed(schema, lambda keyword, _: keyword not in ("maxLength", "minLength", "pattern"))
