"""The part of JSON Schema that answers and tool arguments use: builders, and a validator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ensembra.errors import InvalidAnswer

Json = dict[str, Any]

MAX_TEXT = 200_000  # not in the schemas: Gemini does not take `maxLength`, and it can crash Ollama
MAX_ITEMS = 100
_TYPES: dict[str, type] = {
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
    schema: Json = {"type": "array", "items": item}
    if least:
        schema["minItems"] = least
    schema["maxItems"] = max(least, most)
    return _described(schema, description)


def record(optional: Iterable[str] = (), /, **fields: Json) -> Json:
    """Returns the schema of an object with these fields and no others."""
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
    """Returns the value with only the schema's fields, or raises `InvalidAnswer`.

    Others are dropped so that a model cannot supply the fields that code adds.
    """
    kind = schema["type"]
    if type(value) is not _TYPES[kind]:  # exact, since a bool is an int
        article = "an" if kind[0] in "aio" else "a"
        raise InvalidAnswer(f"{where} must be {article} {kind}.")
    if "enum" in schema and value not in schema["enum"]:
        raise InvalidAnswer(f"{where} must be one of: {', '.join(schema['enum'])}.")
    if isinstance(value, str):
        return _conform_text(value, where)
    if isinstance(value, list):
        return _conform_items(value, schema, where)
    if isinstance(value, dict):
        return _conform_fields(value, schema, where)
    return value


def _conform_text(value: str, where: str) -> str:
    if len(value) > MAX_TEXT:
        raise InvalidAnswer(f"{where} is longer than {MAX_TEXT:,} characters.")
    # JSON can spell half a surrogate pair, which no file or pipe would take.
    return value.encode("utf-8", "replace").decode("utf-8")


def _conform_items(items: list[object], schema: Json, where: str) -> list[object]:
    least = schema.get("minItems", 0)
    most = schema.get("maxItems", MAX_ITEMS)
    if not least <= len(items) <= most:
        wanted = least if least == most else f"{least} to {most}"
        raise InvalidAnswer(f"{where} must have {wanted} items, and has {len(items)}.")
    return [conform(item, schema["items"], f"{where}[{at}]") for at, item in enumerate(items)]


def _conform_fields(given: Json, schema: Json, where: str) -> Json:
    """Returns the fields that the schema knows. One that is null counts as absent."""
    missing = [f"{where}.{name}" for name in schema["required"] if given.get(name) is None]
    if missing:
        verb = "is" if len(missing) == 1 else "are"
        raise InvalidAnswer(f"{', '.join(missing)} {verb} missing.")
    return {
        name: conform(given[name], field_schema, f"{where}.{name}")
        for name, field_schema in schema["properties"].items()
        if given.get(name) is not None
    }
