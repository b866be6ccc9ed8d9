"""Gets the answer out of what a model sent, whichever link or ticket it came by.

It takes only what can be read in one way. Where a reply holds two answers, or a broken one beside a
whole one, the model is asked again, since a choice between them would be a guess at its verdict.
An answer inside an error is one that a server has refused or a model has taken back.
"""

from __future__ import annotations

import json
import re

from ensembra.errors import InvalidAnswer
from ensembra.json_schema import Json, conform
from ensembra.transports.core.loose_json import Reading, read_at

MAX_ANSWER = 100_000

_THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|reasoning|scratchpad)"
_THINKING_STARTS = (
    rf"<{_THOUGHT}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)"
)
_THINKING_ENDS = (
    rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final|<channel\|>"
)
_OBJECT_STARTS = r"""\{(?=\s*(?:["'“}]|\w+\s*:|/[/*]|\w*[\s`]*\Z))"""
_SECOND_STARTS = r"(?i)(?:```json|\n\[)\s*\Z"  # and is cut before its first brace
_AS_A_MEMBER = r"""["'”]\s*:\s*\[?\s*\Z"""
_LONGEST_LEAD = 80  # characters before an object, in which its name is looked for
_NAMES_A_FAILURE = r"(?i)err(?:or|\b)|fail|exception|invalid|reject|partial|incomplete|draft"
_LABELS = ("type", "status", "object", "code", "event")
_SUCCESSES = ("ok", "success", "done", "complete")
_MARKS = (*_SUCCESSES, "status", "error", "errors", "draft", "partial", "incomplete")
_NOTHING = ("none", "None", "null")
_CODE_ENDS = r"`(?![`{])"  # neither a fence, nor the start of an answer in backticks
_LANDMARK = (  # a tag in inline code is only being talked about
    rf"(?i)(?<!`)(?P<starts>{_THINKING_STARTS})|(?P<ends>{_THINKING_ENDS})(?!{_CODE_ENDS})"
    rf"|{_OBJECT_STARTS}"
)


def validated(raw: object, schema: Json) -> Json:
    """Returns the answer that an object or a model's text holds, or raises `InvalidAnswer`."""
    if isinstance(raw, str):
        raw = _only_answer(_objects_in(_unquoted(raw), schema), schema)
    body: Json = conform(as_meant(_unwrapped(raw, schema), schema), schema)
    if len(json.dumps(body, ensure_ascii=False)) > MAX_ANSWER:
        raise InvalidAnswer(f"answer is longer than {MAX_ANSWER:,} characters.")
    return body


def _unquoted(text: str) -> str:
    """Returns the text inside, if the whole reply was encoded once more as a JSON string."""
    if not text.lstrip().startswith('"'):
        return text
    try:
        return str(json.loads(text))
    except ValueError:
        return text


def _objects_in(text: str, schema: Json) -> list[object]:
    """Returns the outermost objects that are not part of the model's thinking.

    A tag inside an object's string is no landmark, since reviewed code can mention one.
    """
    landmarks = re.compile(_LANDMARK)
    readings: list[Reading] = []
    is_thinking = False
    has_broken = False
    last_brace = text.rfind("}")
    position = 0
    while landmark := landmarks.search(text, position):
        position = landmark.end()
        if landmark["starts"]:
            is_thinking = True
        elif landmark["ends"]:  # a chat template may have supplied the opening tag
            is_thinking = False
            has_broken = False
            readings = []
        else:
            reading = read_at(text, landmark.start())
            passed = text[landmark.start() : reading.end]
            position = landmark.start() + _length_to_skip(reading, passed)
            if has_broken and _is_a_member(text, landmark.start(), reading, schema):
                reading = reading._replace(fault="it stands inside an object that is broken")
            is_never_closed = landmark.start() > last_brace
            if not is_thinking and (is_never_closed or _may_be_the_answer(reading, passed, schema)):
                readings.append(reading)
            has_broken = has_broken or bool(reading.fault)
    if is_thinking and readings:
        raise InvalidAnswer("answer is followed by thinking that does not end.")
    if readings and re.search(_SECOND_STARTS, text[-_LONGEST_LEAD:]):
        raise InvalidAnswer("answer is followed by another that was cut off.")
    for reading in readings:
        if reading.fault:
            raise InvalidAnswer(f"answer is not JSON: {reading.fault}.")
    return [reading.value for reading in readings]


def _length_to_skip(reading: Reading, passed: str) -> int:
    """Returns how far to go on. A draft that was broken off must not hide the end of thinking."""
    end_of_thinking = re.search(_THINKING_ENDS, passed, re.IGNORECASE)
    if reading.fault and end_of_thinking:
        return end_of_thinking.start()
    return len(passed)


def _is_a_member(text: str, start: int, reading: Reading, schema: Json) -> bool:
    """Says whether an answer that was read at `start` follows a name, as in `"last": {...}`."""
    lead = text[max(0, start - _LONGEST_LEAD) : start]
    return _has_a_field(reading.value, schema) and re.search(_AS_A_MEMBER, lead) is not None


def _may_be_the_answer(reading: Reading, passed: str, schema: Json) -> bool:
    """Says whether the braces matter. Prose may quote code that has braces and is no JSON."""
    if not reading.fault or reading.is_open:
        return True
    return any(name.lower() in schema["properties"] for name in re.findall(r"\b(\w+)\W?:", passed))


def _only_answer(objects: list[object], schema: Json) -> object:
    if not objects:
        raise InvalidAnswer("answer is not JSON: there is no object in it, outside any thinking.")
    unwrapped = [_unwrapped(found, schema) for found in objects]
    answers = [as_meant(found, schema) for found in unwrapped if _has_a_field(found, schema)]
    if any(answer != answers[0] for answer in answers):
        raise InvalidAnswer("answer must be one JSON object, and there are several that differ.")
    return answers[0] if answers else objects[-1]


def _has_a_field(value: object, schema: Json) -> bool:
    return isinstance(value, dict) and any(name.lower() in schema["properties"] for name in value)


def _unwrapped(value: object, schema: Json) -> object:
    """Returns the answer, if it was put inside another object, as in `{"answer": ...}`."""
    if not isinstance(value, dict):
        return value
    if _has_a_field(value, schema):
        if _reports_a_failure(_marks_on(value, schema)):
            raise InvalidAnswer("answer comes with an error, or is marked as a draft.")
        return value
    members = [_decoded(member) for member in value.values()]
    inner = [member for member in members if _has_a_field(member, schema)]
    if len(inner) != 1 or _is_a_schemas_fields(inner[0]):
        return value
    if _reports_a_failure(value):
        raise InvalidAnswer("answer is inside an object that reports an error or a draft.")
    return _unwrapped(inner[0], schema)


def _marks_on(answer: Json, schema: Json) -> Json:
    """Returns the fields that were added to an answer to say how it went."""
    return {
        name: mark
        for name, mark in answer.items()
        if name in _MARKS and name not in schema["properties"]
    }


def _reports_a_failure(wrapper: Json) -> bool:
    if any(wrapper.get(name) is False for name in _SUCCESSES):
        return True
    names = [name for name, member in wrapper.items() if member and member not in _NOTHING]
    labels = [str(wrapper.get(name, "")) for name in _LABELS]
    has_error_status = any(re.fullmatch(r"[45][0-9][0-9]", label) for label in labels)
    return has_error_status or re.search(_NAMES_A_FAILURE, " ".join(names + labels)) is not None


def _is_a_schemas_fields(value: object) -> bool:
    """Says whether the model has only repeated the schema that it was shown."""
    fields = value.values() if isinstance(value, dict) else ()
    return all(isinstance(field, dict) and "type" in field for field in fields)


def _decoded(value: object) -> object:
    """Returns the object or array that a text spells from end to end, or else the value itself."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    text = value.strip()
    reading = read_at(text, 0)
    return value if reading.fault or reading.end < len(text) else reading.value


def as_meant(value: object, schema: Json) -> object:
    """Returns the value in the schema's types and spellings, wherever only those differ.

    Whatever it cannot read is left as it is, for `conform` to refuse. No synonym is looked for.
    """
    kind = schema["type"]
    if kind in ("object", "array"):
        value = _decoded(value)
    if kind == "object" and isinstance(value, dict):
        return _fields_as_meant(value, schema.get("properties", {}))
    if kind == "array" and isinstance(value, list):
        return [as_meant(item, schema["items"]) for item in value]
    if kind == "integer" and isinstance(value, (str, float)):
        number = re.fullmatch(r"(-?[0-9]{1,18})(?:\.0+)?", str(value).strip())
        return int(number[1]) if number else value
    if kind == "boolean" and isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower(), value)
    if "enum" in schema and isinstance(value, str):
        return _as_listed(value, schema["enum"])
    return value


def _fields_as_meant(given: Json, properties: Json) -> Json:
    fields: Json = {}
    for written, value in given.items():
        name = _as_listed(written, list(properties))
        meant = as_meant(value, properties[name]) if name in properties else value
        if fields.setdefault(name, meant) != meant:
            raise InvalidAnswer(f"{name} is given twice, with different values.")
    return fields


def _as_listed(word: str, listed: list[str]) -> str:
    """Returns the one entry that differs from the word only in case or in spaces around it."""
    alike = [entry for entry in listed if entry.lower() == word.strip().lower()]
    return alike[0] if len(alike) == 1 else word
