"""The part of JSON Schema that answers and tool arguments use: builders, and a validator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ensembra.errors import InvalidAnswer

Json = dict[str, Any]

MAX_TEXT = 200_000  # not in the schemas: Gemini does not take `maxLength`, and it can crash Ollama
MAX_ITEMS = 100
_TYPES: dict[str, Any] = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "boolean": bool,
}


def text(description: str = "") -> Json:
    return _described({"type": "string"}, description)


def one_of(values: Iterable[str], description: str = "") -> Json:
    return _described({"type": "string", "enum": list(values)}, description)


def flag(description: str = "") -> Json:
    return _described({"type": "boolean"}, description)


def whole(description: str = "") -> Json:
    return _described({"type": "integer"}, description)


def many(item: Json, description: str = "", least: int = 0, most: int = MAX_ITEMS) -> Json:
    bounds = {"minItems": least} if least else {}
    return _described(
        {"type": "array", "items": item, **bounds, "maxItems": max(least, most)}, description
    )


def record(optional: Iterable[str] = (), /, **fields: Json) -> Json:
    required = [name for name in fields if name not in optional]
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def _described(schema: Json, description: str) -> Json:
    return {**schema, "description": description} if description else schema


def conform(value: Any, schema: Json, where: str = "answer") -> Any:
    """The value with only the schema's fields, so that a model cannot supply the ones that code adds."""
    kind = schema["type"]
    if type(value) != _TYPES[kind]:  # noqa: E721  (exact, since a bool is an int)
        raise InvalidAnswer(f"{where} must be {'an' if kind[0] in 'aio' else 'a'} {kind}.")
    if "enum" in schema and value not in schema["enum"]:
        raise InvalidAnswer(f"{where} must be one of: {', '.join(schema['enum'])}.")
    if kind == "string" and len(value) > MAX_TEXT:
        raise InvalidAnswer(f"{where} is longer than {MAX_TEXT:,} characters.")
    if kind == "string":  # JSON can spell half a surrogate pair, which no file or pipe would take
        return value.encode("utf-8", "replace").decode("utf-8")
    if kind == "array":
        least, most = schema.get("minItems", 0), schema.get("maxItems", MAX_ITEMS)
        if not least <= len(value) <= most:
            wanted = least if least == most else f"{least} to {most}"
            raise InvalidAnswer(f"{where} must have {wanted} items, and has {len(value)}.")
        return [conform(item, schema["items"], f"{where}[{n}]") for n, item in enumerate(value)]
    if kind == "object":
        missing = [f"{where}.{name}" for name in schema["required"] if value.get(name) is None]
        if missing:
            raise InvalidAnswer(f"{', '.join(missing)} {'are' if missing[1:] else 'is'} missing.")
        fields = schema["properties"].items()
        return {
            k: conform(value[k], sub, f"{where}.{k}")
            for k, sub in fields
            if value.get(k) is not None
        }
    return value
