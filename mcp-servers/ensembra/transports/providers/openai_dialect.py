"""What one model at an OpenAI-compatible server lets a request say, as its refusals show."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.json_schema import Json
from ensembra.transports.core.fit_prompt import for_grammar
from ensembra.transports.core.link import Then
from ensembra.transports.core.refusal import TOO_MANY_REQUESTS, Refusal

# Each way of asking is followed by the one to try if it is refused. Empty leaves the field out.
_NEXT_FORMAT = {"json_schema": "json_object", "json_object": ""}
_NEXT_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": ""}
_ABOUT_THE_FORMAT = r"(?i)response.?format|json.?(?:object|mode)|schema|grammar|structured.output"


class Dialect(NamedTuple):
    """The prompt always holds the schema, so even the plainest dialect can get an answer."""

    answer_format: str = "json_schema"
    limit_field: str = "max_tokens"
    takes_strict: bool = True
    takes_store: bool = True

    def fields(self, schema: Json, limit: int, is_openais: bool) -> Json:
        """Returns the fields of a request, other than its model and its messages."""
        fields: Json = {"stream": False}
        if self.takes_store:
            fields["store"] = False
        if self.limit_field:
            fields[self.limit_field] = limit
        if self.answer_format:
            fields["response_format"] = {"type": self.answer_format}
        if self.answer_format == "json_schema":
            fields["response_format"]["json_schema"] = self._schema_field(schema, is_openais)
        return fields

    def _schema_field(self, schema: Json, is_openais: bool) -> Json:
        plain = for_grammar(schema)
        strict = _all_required(plain)
        # OpenAI enforces only a strict schema. A grammar needs no rewriting to be enforced.
        if self.takes_strict and (is_openais or strict == plain):
            return {"name": "answer", "schema": strict, "strict": True}
        return {"name": "answer", "schema": plain}

    def after(self, refusal: Refusal) -> Dialect:
        """Returns the dialect without what the refusal names, which may leave it the same."""
        if refusal.status == TOO_MANY_REQUESTS:
            return self
        words = refusal.words
        if self.takes_store and refusal.then is Then.MOVE_ON and re.search(r"\bstore\b", words):
            return self._replace(takes_store=False)
        if self.limit_field and self.limit_field in words:
            return self._replace(limit_field=_NEXT_LIMIT[self.limit_field])
        if self.takes_strict and re.search(r"\bstrict\b", words):
            return self._replace(takes_strict=False)
        if self.answer_format and re.search(_ABOUT_THE_FORMAT, words):
            return self._replace(answer_format=_NEXT_FORMAT[self.answer_format])
        return self


def _all_required(schema: Json) -> Json:
    """Returns the schema as strict mode wants it: an optional field is one that may be null."""
    if "items" in schema:
        return {**schema, "items": _all_required(schema["items"])}
    if "properties" not in schema:
        return schema
    fields = {name: _all_required(field) for name, field in schema["properties"].items()}
    for name in fields.keys() - set(schema["required"]):
        fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
    return {**schema, "properties": fields, "required": list(fields)}
